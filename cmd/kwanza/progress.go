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
	bar *progressbar.ProgressBar
	// The time left follows the pace since the last line, because the first steps also compile.
	logged     time.Time
	loggedDone int
}

func (p *trainingProgress) Stage(description string) { p.println(description) }

func (p *trainingProgress) Step(done, total int) {
	if isTerminal(os.Stderr) {
		if p.bar == nil {
			p.bar = progressbar.NewOptions(total, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionClearOnFinish())
		}
		_ = p.bar.Set(done)
		return
	}
	elapsed := time.Since(p.logged)
	if elapsed < logEvery {
		return
	}
	if p.loggedDone > 0 {
		left := time.Duration(float64(elapsed) * float64(total-done) / float64(done-p.loggedDone))
		p.println(fmt.Sprintf("  %d%%, about %s left", 100*done/total, left.Round(10*time.Second)))
	}
	p.logged, p.loggedDone = time.Now(), done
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
