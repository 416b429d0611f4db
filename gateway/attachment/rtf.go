package attachment

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"strconv"
	"unicode/utf16"
)

const maxRTFDepth = 512

var (
	errCutShort = errors.New("the RTF is cut short")

	rtfCharacters = map[string]string{
		"tab": " ", "emspace": " ", "enspace": " ", "qmspace": " ", "~": " ", "_": "-", "emdash": "—", "endash": "–",
		"bullet": "•", "lquote": "‘", "rquote": "’", "ldblquote": "“", "rdblquote": "”",
	}
	// The code pages whose charset is not named "windows-" and their number.
	rtfCodePages = map[int]string{0: "windows-1252", 932: "shift_jis", 936: "gbk", 949: "euc-kr", 950: "big5", 10000: "macintosh", 65001: "utf-8"}
)

// rtfGroup is the state that a closing brace restores.
type rtfGroup struct {
	aside                   bool // the group is a font table, a picture or the like
	hidden, struck, deleted bool
	standIns                int // how many characters follow \u, for readers without Unicode
}

type rtfReader struct {
	page
	rtfGroup
	outer   []rtfGroup
	rest    []byte
	charset string
	toSkip  int // stand-ins still to come
	// One character may take several bytes or UTF-16 units, so both wait for the end of their run.
	bytes []byte
	units []uint16
	err   error
}

// readRTF takes the charset from the document's own header.
func readRTF(_ string, data []byte) (string, error) {
	r := rtfReader{rest: bytes.TrimLeft(data, "\ufeff \t\r\n"), charset: rtfCodePages[0], rtfGroup: rtfGroup{standIns: 1}}
	if !bytes.HasPrefix(r.rest, []byte(`{\rtf`)) {
		return "", errors.New(`the attachment is labelled as RTF, but does not begin with {\rtf`)
	}
	for len(r.rest) > 0 && r.err == nil {
		switch next := r.take(1)[0]; next {
		case '{':
			r.open()
		case '}':
			r.close()
		case '\\':
			r.control()
		case '\r', '\n':
		default:
			r.character(next)
		}
	}
	if r.flush(); r.err == nil && len(r.outer) > 0 {
		return "", errCutShort
	}
	return r.String(), r.err
}

func (r *rtfReader) take(count int) []byte {
	if count > len(r.rest) {
		r.err, count = errCutShort, len(r.rest)
	}
	taken := r.rest[:count]
	r.rest = r.rest[count:]
	return taken
}

func (r *rtfReader) takeRun(of string) string {
	return string(r.take(len(r.rest) - len(bytes.TrimLeft(r.rest, of))))
}

func (r *rtfReader) open() {
	if len(r.outer) == maxRTFDepth {
		r.err = fmt.Errorf("the RTF nests more than %d groups", maxRTFDepth)
	}
	r.outer, r.toSkip = append(r.outer, r.rtfGroup), 0
}

func (r *rtfReader) close() {
	if last := len(r.outer) - 1; last >= 0 {
		r.rtfGroup, r.outer, r.toSkip = r.outer[last], r.outer[:last], 0
	}
}

// control reads what follows a backslash: a word with an optional number, or one symbol.
func (r *rtfReader) control() {
	word := r.takeRun("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ")
	if word == "" {
		r.symbol(string(r.take(1)))
		return
	}
	number := 1 // a switch without one is on
	if digits := bytes.TrimPrefix(r.rest, []byte("-")); len(digits) > 0 && '0' <= digits[0] && digits[0] <= '9' {
		number, _ = strconv.Atoi(r.takeRun("-") + r.takeRun("0123456789")) // saturates
	}
	r.rest = bytes.TrimPrefix(r.rest, []byte(" "))
	r.word(word, number)
}

func (r *rtfReader) symbol(symbol string) {
	switch symbol {
	case `\`, "{", "}":
		r.character(symbol[0])
	case "'":
		if code, err := hex.DecodeString(string(r.take(2))); err == nil && len(code) == 1 {
			r.character(code[0])
		}
	case "*":
		r.aside = true
	case "\r", "\n":
		r.word("par", 1)
	default:
		r.word(symbol, 1)
	}
}

func (r *rtfReader) word(word string, number int) {
	switch word {
	case "fonttbl", "colortbl", "stylesheet", "info", "pict", "objdata", "fldinst", "listtable", "revtbl", "nonesttables":
		r.aside = true
	case "bin":
		r.take(max(number, 0))
	case "ansicpg":
		if r.charset = rtfCodePages[number]; r.charset == "" {
			r.charset = "windows-" + strconv.Itoa(number)
		}
	case "uc":
		r.standIns = number
	case "u":
		r.unit(uint16(number)) // those past 32767 are written as negative
	case "v":
		r.hidden = number != 0
	case "strike", "striked":
		r.struck = number != 0
	case "deleted":
		r.deleted = number != 0
	case "plain":
		r.hidden, r.struck, r.deleted = false, false, false
	case "nestrow": // always within an aside
		r.flush()
		r.endRow()
	default:
		r.layOut(word)
	}
}

func (r *rtfReader) layOut(word string) {
	if r.aside {
		return
	}
	r.flush()
	switch word {
	case "par", "line", "page", "sect", "column":
		r.endLine()
	case "cell", "nestcell":
		r.endCell()
	case "trowd", "row":
		r.endRow()
	default:
		if text := rtfCharacters[word]; text != "" && r.shown() {
			r.write(text)
		}
	}
}

func (r *rtfReader) shown() bool { return !r.aside && !r.hidden && !r.struck && !r.deleted }

func (r *rtfReader) character(code byte) {
	if r.toSkip > 0 {
		r.toSkip--
	} else if r.shown() {
		if len(r.units) > 0 {
			r.flush()
		}
		r.bytes = append(r.bytes, code)
	}
}

func (r *rtfReader) unit(unit uint16) {
	if r.toSkip = r.standIns; r.shown() {
		if len(r.bytes) > 0 {
			r.flush()
		}
		r.units = append(r.units, unit)
	}
}

func (r *rtfReader) flush() {
	if len(r.bytes) > 0 && r.err == nil {
		var text string
		text, r.err = Decode(r.charset, r.bytes)
		r.write(text)
	}
	r.write(string(utf16.Decode(r.units)))
	r.bytes, r.units = r.bytes[:0], r.units[:0]
}
