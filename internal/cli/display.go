package cli

import (
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
)

const (
	// quickWork is how long a command runs before it shows progress.
	quickWork = 500 * time.Millisecond
	// The pauses between redrawing a bar, and between the lines of a log.
	barPause  = 100 * time.Millisecond
	linePause = 5 * time.Second
)

// display shows progress: as a bar on a terminal, and elsewhere as a line now and then.
type display struct {
	out      io.Writer
	terminal bool
	now      func() time.Time

	mutex sync.Mutex
	due   time.Time
	bar   *progressbar.ProgressBar
	// task and total are those of the bar.
	task  string
	total int
}

func newDisplay(out io.Writer) *display {
	return &display{out: out, terminal: isTerminal(out), now: time.Now, due: time.Now().Add(quickWork)}
}

// show is a progress.Listener.
func (d *display) show(task string, done, total int) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	now := d.now()
	if now.Before(d.due) {
		return
	}
	if d.terminal {
		d.due = now.Add(barPause)
		d.draw(task, done, total)
		return
	}
	d.due = now.Add(linePause)
	if total > 0 {
		fmt.Fprintf(d.out, "%s: %d%%\n", task, min(100, 100*done/total))
	} else {
		fmt.Fprintf(d.out, "%s ...\n", task)
	}
}

// draw ignores the bar's errors: progress that cannot be shown is no reason to stop the work.
func (d *display) draw(task string, done, total int) {
	if d.bar == nil || task != d.task || total != d.total {
		d.erase()
		d.task, d.total = task, total
		size := total
		if total == 0 {
			size = -1 // a spinner
		}
		d.bar = progressbar.NewOptions(size,
			progressbar.OptionSetWriter(d.out), progressbar.OptionSetDescription(task), progressbar.OptionSetWidth(24),
			progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(false), progressbar.OptionSetSpinnerChangeInterval(0))
	}
	if total > 0 {
		done = min(done, total-1) // A full bar would stay on the screen.
	}
	_ = d.bar.Set(done)
}

// clear takes the bar off the screen, until there is more progress.
func (d *display) clear() {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.erase()
}

func (d *display) erase() {
	if d.bar != nil {
		_ = d.bar.Clear()
		d.bar = nil
	}
}
