package cli

import (
	"fmt"
	"io"
	"os"
	"sync/atomic"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"
)

// plainInterval is the time between lines of progress where there is no terminal.
const plainInterval = 10 * time.Second

// progress shows how far one phase has come. Lines written to it appear above the bar.
type progress struct {
	io.Writer
	title         string
	start, latest time.Time
	done          int
	left          atomic.Int64  // a time.Duration, which the bar reads from its own goroutine
	bars          *mpb.Progress // nil without a terminal
	bar           *mpb.Bar
}

func (in *invocation) progress(title string) *progress {
	p := &progress{Writer: in.App.ErrWriter, title: title, start: time.Now(), latest: time.Now()}
	if file, ok := p.Writer.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		p.bars = mpb.New(mpb.WithOutput(file), mpb.WithWidth(40))
		p.bar = p.bars.AddBar(0,
			mpb.PrependDecorators(decor.Name(title+" ")),
			mpb.AppendDecorators(decor.Percentage(), decor.Name("  ETA "), decor.Any(func(decor.Statistics) string { return time.Duration(p.left.Load()).String() })))
		p.Writer = p.bars
	}
	return p
}

func (p *progress) advance(done, total int) {
	if done < p.done { // a longer attempt has begun
		p.start = time.Now()
	}
	p.done = done
	left := time.Duration(float64(time.Since(p.start)) * float64(total-done) / float64(done)).Round(time.Second)
	p.left.Store(int64(left))
	switch {
	case p.bar != nil:
		p.bar.SetTotal(int64(total), false)
		p.bar.SetCurrent(int64(done))
	case time.Since(p.latest) >= plainInterval:
		p.latest = time.Now()
		fmt.Fprintf(p, "%s: %.0f%%, about %v left\n", p.title, 100*float64(done)/float64(total), left)
	}
}

func (p *progress) close() {
	if p.bar != nil {
		p.bar.Abort(true)
		p.bars.Wait()
	}
}
