package attachment

import (
	"errors"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// readHTML works on tokens and builds no tree. Any nesting is then cheap, and
// XHTML's <script/> does not swallow the rest of the note.
func readHTML(charset string, data []byte) (string, error) {
	source, err := readPlain(charset, data)
	if err != nil {
		return "", err
	}
	var page htmlPage
	tokens := html.NewTokenizer(strings.NewReader(source))
	tokens.AllowCDATA(true)
	for {
		switch kind := tokens.Next(); kind {
		case html.ErrorToken: // only ever the end, since a string cannot fail
			if page.unseen > 0 {
				return "", errors.New("the HTML never closes an element that hides or strikes out its text")
			}
			return page.String(), nil
		case html.TextToken:
			page.text(string(tokens.Text()))
		case html.StartTagToken, html.EndTagToken, html.SelfClosingTagToken:
			name, _ := tokens.TagName()
			tag := atom.Lookup(name)
			if kind == html.SelfClosingTagToken || tag == atom.Noscript {
				tokens.NextIsNotRawText()
			}
			page.tag(tag, opens[kind])
		}
	}
}

// opens is how a tag changes the number of open elements.
var opens = map[html.TokenType]int{html.StartTagToken: 1, html.EndTagToken: -1}

type htmlPage struct {
	page
	unseen       int // open elements whose text is not shown, or is struck out
	preformatted int
}

func (p *htmlPage) text(text string) {
	if p.unseen > 0 {
		return
	}
	for line := range strings.Lines(text) {
		p.write(line)
		if p.preformatted > 0 && strings.HasSuffix(line, "\n") {
			p.endLine()
		}
	}
}

func (p *htmlPage) tag(tag atom.Atom, opened int) {
	switch tag {
	case atom.Script, atom.Style, atom.Title, atom.Template, atom.Iframe, atom.Del, atom.S, atom.Strike:
		p.unseen = max(p.unseen+opened, 0)
	case atom.Pre, atom.Textarea:
		p.preformatted = max(p.preformatted+opened, 0)
		p.endBlock()
	case atom.Br:
		p.endLine()
	case atom.Li:
		p.bulleted = opened > 0
		p.endBlock()
	case atom.Table, atom.Tr, atom.Dl:
		p.endRow()
	case atom.Dt:
		if opened > 0 {
			p.endRow()
		}
	case atom.Td, atom.Th, atom.Dd:
		p.endCell()
	case atom.Sup: // or 10⁹ would read as 109
		if opened > 0 {
			p.text("^")
		}
	case atom.P, atom.Div, atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6, atom.Hr, atom.Ul, atom.Ol,
		atom.Blockquote, atom.Caption, atom.Section, atom.Article, atom.Aside, atom.Header, atom.Footer, atom.Main, atom.Nav,
		atom.Address, atom.Center, atom.Figure, atom.Figcaption, atom.Form, atom.Fieldset, atom.Legend, atom.Details, atom.Summary:
		p.endBlock()
	}
}
