package triage

import "time"

// Retention is how much finished history is kept. Unfinished work is never removed.
type Retention struct {
	// MaxAge bounds how long patients' words are kept, and how far back history can be read.
	MaxAge time.Duration
	// MaxEvents bounds the server's memory, of which each result takes about 200 bytes.
	MaxEvents uint64
	// MaxBytes bounds the disk, over all streams. Zero means 4 GiB, or half of the free space if that is less.
	MaxBytes int64
	// Readers are durable consumers of results. What one of them has not acknowledged is unfinished.
	Readers []string
}

// DefaultRetention keeps 90 days or two million events.
var DefaultRetention = Retention{MaxAge: 90 * 24 * time.Hour, MaxEvents: 2_000_000}
