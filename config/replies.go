package config

import (
	"errors"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"kwanza/triage"
)

func (p *parser) replies(node *yaml.Node) {
	a := &p.answers
	a.Intents = map[string]triage.Wording{}
	lines := p.mapping(node, "replies", fields{
		"danger": p.wording(&a.Danger),
		"intents": func(mapping *yaml.Node) {
			p.pairs(mapping, "the intents of replies", func(key, words *yaml.Node) {
				var intent string
				var wording triage.Wording
				p.intent("replies")(&intent)(key)
				p.wording(&wording)(words)
				a.Intents[intent] = wording
			})
		},
		"sensitive": func(list *yaml.Node) {
			p.hasSensitive = p.resolve(list) != nil
			values(p, &a.Sensitive, p.intent("replies"))(list)
		},
		"confidence":   value(p, &a.Confidence, parseShare("confidence")),
		"from_starter": value(p, &p.repliesFromStarter, parseSwitch("from_starter")),
	})
	p.lines["replies.danger"] = lines["danger"]
}

// wording reads a text, or one for each language.
func (p *parser) wording(into *triage.Wording) func(*yaml.Node) {
	return func(node *yaml.Node) {
		add := func(language string, words *yaml.Node) {
			value(p, new(string), func(text string) (string, error) {
				*into = append(*into, triage.Translation{Language: language, Text: strings.TrimSpace(text)})
				if strings.TrimSpace(text) == "" {
					return "", errors.New("a reply needs words")
				}
				return text, nil
			})(words)
		}
		if resolved := p.resolve(node); resolved != nil && resolved.Kind == yaml.MappingNode {
			p.pairs(node, "a reply", func(language, words *yaml.Node) { add(language.Value, words) })
		} else {
			add("", node)
		}
		if length := utf8.RuneCountInString(into.In("")); length > triage.MaxReplyLength {
			p.fail(node, "this reply has %d characters in all its languages; the limit is %d", length, triage.MaxReplyLength)
		}
	}
}

// HasReplies reports whether the policy has any words to send.
func (c *Config) HasReplies() bool { return c.answers.Any() }

// MentionsReplies reports whether the policy has that section, even an empty one.
func (c *Config) MentionsReplies() bool { return c.lines["replies"] != 0 }

// CheckStarterReplies returns a [Mistake] if the policy has replies, and no consent to send them on a starter's word.
func (c *Config) CheckStarterReplies() error {
	if c.HasReplies() && !c.repliesFromStarter {
		return c.mistake(c.lines["replies"], "the starter has no clinical validation, so replying on its word also takes from_starter: on")
	}
	return nil
}
