package findings

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

var writtenDates = map[string]string{
	"2024-03-31T23:30:05.25-05:00": "2024-03-31T23:30:05.25-05:00",
	"2024-03-31t23:30:05z":         "2024-03-31T23:30:05Z",
	"2024-03-31 23:30":             "2024-03-31T23:30:00Z",
	"2024-03-31":                   "2024-03-31T00:00:00Z",
	"2024-03":                      "2024-03-01T00:00:00Z",
	"20240331233005.1234+0300":     "2024-03-31T23:30:05.1234+03:00",
	"202403312330":                 "2024-03-31T23:30:00Z",
	"20240331-0500":                "2024-03-31T00:00:00-05:00",
	"2024":                         "2024-01-01T00:00:00Z",
	"2024-02-30":                   "",
	"03/04/2024":                   "",
	"1701011200":                   "",
	"":                             "",
}

func TestDatesAreReadInTheWritersZone(t *testing.T) {
	for text, want := range writtenDates {
		got := ""
		if date, ok := parseDate(text); ok {
			got = date.Format(time.RFC3339Nano)
		}
		assert.Equal(t, want, got, text)
	}
}

func FuzzParseDate(f *testing.F) {
	for text := range writtenDates {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if date, ok := parseDate(text); ok {
			assert.Contains(t, text, date.Format("2006"))
			assert.LessOrEqual(t, dayOf(date), 99991231)
		}
	})
}
