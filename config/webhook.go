package config

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Webhook delivers some queues, or all, to another helpdesk.
type Webhook struct {
	Name, URL string
	Queues    []string
	Secret    Secret
	// Path is its file, which is not that of the routes once a version is in use.
	Path string
	Line int
}

func (p *parser) webhook(node *yaml.Node) {
	w := Webhook{Path: p.Path, Line: node.Line}
	p.mapping(node, "a webhook", fields{
		"name":   value(p, &w.Name, parseName("name")),
		"url":    value(p, &w.URL, parseURL),
		"secret": value(p, &w.Secret, parseSecret),
		"queues": p.filled(valuesBy(p, &w.Queues, parseName("queue"))),
	}, "name", "url", "secret")
	if slices.ContainsFunc(p.Webhooks, func(other Webhook) bool { return strings.EqualFold(other.Name, w.Name) }) {
		p.fail(node, "another webhook is named %q", w.Name)
	}
	slices.Sort(w.Queues)
	w.Queues = slices.Compact(w.Queues)
	p.Webhooks = append(p.Webhooks, w)
}

// checkWebhooks finds the queues that no route fills, whose misspelling would deliver nothing.
func (c *Config) checkWebhooks() (mistakes []Mistake) {
	queues := c.Routes.Queues()
	for _, w := range c.Webhooks {
		for _, queue := range w.Queues {
			if !slices.Contains(queues, queue) {
				mistakes = append(mistakes, Mistake{Path: w.Path, Line: w.Line, Message: fmt.Sprintf("webhook %s: no route leads to queue %q%s", w.Name, queue, suggest(queue, queues))})
			}
		}
	}
	return mistakes
}
