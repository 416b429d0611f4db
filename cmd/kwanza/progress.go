package main

import (
	"fmt"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// logEvery is how often progress is written to a file or pipe, where a bar cannot be redrawn.
const logEvery = 30 * time.Second

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// trainingProgress shows training on standard error.
type trainingProgress struct {
	bar           *progressbar.ProgressBar
	start, logged time.Time
}

func (p *trainingProgress) Stage(description string) {
	p.println(description)
	p.start = time.Now()
}

func (p *trainingProgress) Step(done, total int) {
	if isTerminal(os.Stderr) {
		if p.bar == nil {
			p.bar = progressbar.NewOptions(total, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionClearOnFinish())
		}
		_ = p.bar.Set(done)
		return
	}
	if elapsed := time.Since(p.start); elapsed > logEvery/6 && time.Since(p.logged) > logEvery {
		p.logged = time.Now()
		left := time.Duration(float64(elapsed) * float64(total-done) / float64(done))
		p.println(fmt.Sprintf("  %d%%, %s left", 100*done/total, left.Round(time.Second)))
	}
}

func (p *trainingProgress) Epoch(epoch int, loss, devScore float64, best bool) {
	line := fmt.Sprintf("  epoch %d: loss %.3f, dev accuracy %.1f%%", epoch, loss, 100*devScore)
	if best {
		line += ", the best so far"
	}
	p.println(line)
}

func (p *trainingProgress) println(line string) {
	if p.bar != nil {
		_ = p.bar.Clear()
	}
	fmt.Fprintln(os.Stderr, line)
}
