package browser

import (
	"context"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
)

// tab notes what a page does wrong.
type tab struct {
	ctx context.Context
	t   *testing.T

	mutex sync.Mutex
	// home starts every address that the page may ask for.
	home   string
	faults []string
}

// browser is the context of the Chromium that all tabs share.
var browser context.Context

func startBrowser() (stop func()) {
	ctx, stopWaiting := context.WithTimeout(context.Background(), 9*time.Minute)
	ctx, stopProcess := chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(must(exec.LookPath("chromium"))), chromedp.DisableGPU, chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("hide-scrollbars", true),
		chromedp.Flag("no-proxy-server", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
	)...)
	browser, _ = chromedp.NewContext(ctx) // It ends with the process.
	must(0, chromedp.Do(browser))
	return func() {
		stopProcess()
		stopWaiting()
	}
}

func newTab(t *testing.T) *tab {
	t.Helper()
	if browser == nil {
		t.Skip("set HABITCAST_SLOW_TESTS=1")
	}
	ctx, stop := chromedp.NewContext(browser)
	t.Cleanup(stop)
	b := &tab{ctx: ctx, t: t}
	if err := chromedp.Listen(ctx, b.hear); err != nil {
		t.Fatal(err)
	}
	return b
}

func (b *tab) hear(event any) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	switch e := event.(type) {
	case *network.EventRequestWillBeSent:
		if url := e.Request.URL; !strings.HasPrefix(url, b.home) && !strings.HasPrefix(url, "data:") {
			b.faults = append(b.faults, "an outside request: "+url)
		}
	case *runtime.EventExceptionThrown:
		b.faults = append(b.faults, "an exception: "+e.ExceptionDetails.Exception.Description)
	case *runtime.EventConsoleAPICalled:
		b.faults = append(b.faults, fmt.Sprint("a call of console.", e.Type))
	case *log.EventEntryAdded:
		if e.Entry.Level == "error" || e.Entry.Level == "warning" {
			b.faults = append(b.faults, "in the console: "+e.Entry.Text)
		}
	}
}

func run[T any](b *tab, action chromedp.Action[T]) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, action)
	if err != nil {
		b.t.Fatal(err, b.takeFaults())
	}
	return value
}

func (b *tab) open(url string) {
	b.mutex.Lock()
	b.home = url
	b.mutex.Unlock()
	run(b, chromedp.Navigate(url))
}

func (b *tab) takeFaults() (faults string) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	faults, b.faults = strings.Join(b.faults, "\n"), nil
	return faults
}

// inspect unfolds the page, lays it out for a phone and for a desk, and returns all that was wrong since the last time.
// It leaves pictures in the test's artifacts, under -artifacts.
func (b *tab) inspect(name string) (faults string) {
	const widest = `[...document.querySelectorAll("main *")].filter(e => !e.closest(".scroll *") && e.getBoundingClientRect().right > innerWidth).pop()`
	run(b, chromedp.Evaluate[chromedp.Void](`document.querySelectorAll("details").forEach(d => d.open = true)`))
	for _, width := range []int64{360, 1200} {
		run(b, chromedp.EmulateViewport(width, 900))
		if excess := run(b, chromedp.Evaluate[int64](`document.documentElement.scrollWidth`)) - width; excess > 0 {
			faults += fmt.Sprintf("it scrolls sideways by %d of %d pixels: %.200s\n", excess, width, run(b, chromedp.Evaluate[string](widest+`?.outerHTML ?? ""`)))
		}
		if !keepsArtifacts() {
			continue
		}
		if err := os.WriteFile(filepath.Join(b.t.ArtifactDir(), fmt.Sprintf("%s %d.png", name, width)), run(b, chromedp.FullScreenshot(100)), 0o644); err != nil {
			b.t.Fatal(err)
		}
	}
	if run(b, chromedp.Evaluate[bool](`document.querySelector("marquee") !== null`)) {
		faults += "a name became markup\n"
	}
	return faults + b.takeFaults()
}

func keepsArtifacts() bool { return flag.Lookup("test.artifacts").Value.String() == "true" }

func TestFaultsAreNoticed(t *testing.T) {
	b := newTab(t)
	other := httptest.NewServer(http.NotFoundHandler())
	defer other.Close()
	faulty := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `<!doctype html><meta http-equiv="Content-Security-Policy" content="img-src %[1]s"><img src="%[1]s"><img src="data:,"><marquee style="width: 500px"></marquee><script>console.error(1); absent()</script>`, other.URL)
	}))
	defer faulty.Close()
	b.open(faulty.URL + "/")
	faults := b.inspect("faulty")
	for _, fault := range []string{"outside request", "exception", "console.error", "in the console", "sideways", "became markup"} {
		if !strings.Contains(faults, fault) {
			t.Errorf("%q is not among:\n%s", fault, faults)
		}
	}
}
