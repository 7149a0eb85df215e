package main

import (
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// progress is a bar on standard error, if that is a terminal. Failing to draw it fails nothing.
type progress struct{ *progressbar.ProgressBar }

// newProgress takes -1 for a total that is not known.
func newProgress(doing string, total int64, bytes bool) progress {
	return progress{progressbar.NewOptions64(total,
		progressbar.OptionSetDescription(doing), progressbar.OptionShowBytes(bytes), progressbar.OptionShowCount(),
		progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetVisibility(term.IsTerminal(int(os.Stderr.Fd()))),
		progressbar.OptionThrottle(200*time.Millisecond), progressbar.OptionClearOnFinish())}
}

func (p progress) show(done, total int) {
	p.ChangeMax(total)
	_ = p.Set(done)
}

func (p progress) end() { _ = p.Finish() }
