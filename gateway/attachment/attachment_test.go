package attachment

import (
	"fmt"
	"html"
	"strings"
	"testing"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestTextKeepsWordsAndLayout(t *testing.T) {
	late := strings.Repeat("a", 2000)
	for _, c := range []struct{ name, contentType, data, want string }{
		{"line ends", "text/plain", "\ufeffone\r\ntwo\rthree", "one\ntwo\nthree"},
		{"named charset", "Text/Plain; charset=ISO-8859-1", "39\xb0C", "39°C"},
		{"unnamed charset", "text/plain", "39\xb0C", "39°C"},
		{"UTF-16", "text/plain", "\xff\xfe3\x009\x00\xb0\x00", "39°"},
		{"UTF-8 after the first kilobyte", "text/html", late + "°", late + "°"},
		{"charset in the page", "text/html", "<meta charset=koi8-r><p>\xce\xc5\xd4", "нет"},
		{"blocks", "text/html", "<title>x</title><style>p{}</style><h1>Plan</h1><p>no  <b>fe</b>ver\n&amp; well<br>rest", "Plan\nno fever & well\nrest"},
		{"list", "text/html", "<ul><li>no cough<li><p>fever</p></ul>end", "• no cough\n• fever\nend"},
		{"table", "text/html", "Review<table><tr><td><p>Fever</p><td><p>No</p><tr><th>Cough:<td><td>Yes<td>dry</table>end", "Review\nFever: No\nCough: Yes; dry\nend"},
		{"definitions", "text/html", "<dl><dt>Fever</dt><dd>No</dd><dt>Rash</dt><dd>Yes</dd></dl>", "Fever: No\nRash: Yes"},
		{"preformatted", "text/html", "<pre>no cough\n\nfever</pre>", "no cough\n\nfever"},
		{"XHTML", "application/xhtml+xml", "<?xml version='1.0'?><title/><script src='a'/><p><![CDATA[a < b]]></p>", "a < b"},
		{"struck out", "text/html", "<del>left</del> right knee, 10<sup>9</sup>", "right knee, 10^9"},
		{"RTF", "text/rtf", `{\rtf1\ansi{\fonttbl{\f0 Arial;}}{\*\generator x;}\f0\fs20 39\'b0C \{a\}\par no {\b fe}ver\line well}`, "39°C {a}\nno fever\nwell"},
		{"RTF table", "application/rtf", `{\rtf1 Review\par\trowd\cellx9\intbl Fever\cell No\cell\row\trowd Cough\cell Yes\cell\row end}`, "Review\nFever: No\nCough: Yes\nend"},
		{"RTF Unicode", "text/rtf", `{\rtf1 \u8805?2 {\uc2\u-10179\'3f\'3f\u-8704??} \uc0\u181 g}`, "≥2 😀 µg"},
		{"RTF code page", "text/rtf", `{\rtf1\ansicpg932 \'94\'4d}`, "熱"},
		{"RTF unseen", "text/rtf", `{\rtf1 {\pict\bin2 }}}{\v key}\strike left \strike0 right}`, "right"},
	} {
		t.Run(c.name, func(t *testing.T) {
			text, err := Text(c.contentType, []byte(c.data))
			require.NoError(t, err)
			assert.Equal(t, c.want, text)
		})
	}
}

func TestWhatCannotBeReadNamesItsCause(t *testing.T) {
	for _, c := range []struct{ contentType, data, cause string }{
		{"application/pdf", "%PDF-1.4", "application/pdf"},
		{"image/png", "\x89PNG", "image/png"},
		{"", "fever", "content type"},
		{"text/plain", "", "empty"},
		{"text/plain", " \n", "no text"},
		{"text/plain", "%PDF-1.4", "PDF"},
		{"text/html", "\x89PNG\x00\x01", "binary"},
		{"text/plain; charset=runes", "fever", "charset"},
		{"text/html", "<img src='scan.png'>", "no text"},
		{"text/html", "seen <s> fever", "never closes"},
		{"text/rtf", "fever", "does not begin"},
		{"text/rtf", `{\rtf1 fever {\b ruled`, "cut short"},
		{"text/rtf", `{\rtf1 a\bin99999999999999999999 }`, "cut short"},
		{"text/rtf", `{\rtf1` + strings.Repeat("{", maxRTFDepth), "nests"},
	} {
		_, err := Text(c.contentType, []byte(c.data))
		require.ErrorContains(t, err, c.cause)
		assert.NotContains(t, err.Error(), "fever")
	}
}

func TestEveryFormatGivesTheSameLines(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		lines := rapid.SliceOfN(rapid.StringMatching(`[a-z0-9<&{}\\°≥😀]{1,8}( [a-z0-9é]{1,8}){0,3}`), 1, 5).Draw(t, "lines")
		var page, rtf strings.Builder
		for _, line := range lines {
			page.WriteString("<p>" + html.EscapeString(line))
			for _, unit := range utf16.Encode([]rune(line)) {
				fmt.Fprintf(&rtf, `\u%d?`, int16(unit))
			}
			rtf.WriteString("\\par\r\n")
		}
		for contentType, data := range map[string]string{"text/plain": strings.Join(lines, "\r\n"), "text/html": page.String(), "text/rtf": `{\rtf1` + rtf.String() + "}"} {
			text, err := Text(contentType, []byte(data))
			require.NoError(t, err)
			assert.Equal(t, strings.Join(lines, "\n"), text, contentType)
		}
	})
}

func FuzzText(f *testing.F) {
	f.Add([]byte(`{\rtf1\uc1\u176?\'b0{\*\x}\bin1 a\cell b\row}`))
	f.Add([]byte("<table><tr><td>a<td><pre>b\n</pre></table>"))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, contentType := range []string{"text/plain", "text/html", "text/rtf"} {
			if text, err := Text(contentType, data); err == nil {
				assert.True(t, utf8.ValidString(text))
				assert.NotEmpty(t, strings.TrimSpace(text))
			}
		}
	})
}
