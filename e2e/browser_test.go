package e2e

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/gauge/gauge/internal/fake"
)

// tab is a page in headless Chromium.
type tab struct {
	t   *testing.T
	ctx context.Context
}

func newBrowser(t *testing.T) tab {
	t.Helper()
	var path string
	for _, name := range []string{"google-chrome", "chromium-browser", "chromium"} {
		if found, err := exec.LookPath(name); err == nil {
			path = found
		}
	}
	if path == "" {
		absent(t, "chromium")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.WindowSize(1440, 800),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	ctx, stop := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stop)
	return tab{t, ctx}.newTab()
}

func (b tab) newTab() tab {
	ctx, closeTab := chromedp.NewContext(b.ctx)
	b.t.Cleanup(closeTab)
	return tab{b.t, ctx}
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

func (b tab) open(address string) { b.t.Helper(); b.do(chromedp.Navigate(address)) }

func (b tab) eval(expression string) string {
	b.t.Helper()
	text, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")"))
	if err != nil {
		b.t.Fatal(expression, err)
	}
	return text
}

// shows waits until the page has each of the texts.
func (b tab) shows(parts ...string) {
	b.t.Helper()
	for _, part := range parts {
		eventually(b.t, "the page to show "+part, func() bool {
			text, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string]("document.body.innerText"))
			return strings.Contains(text, part)
		})
	}
}

// click clicks the first element of a selector that has the given text.
func (b tab) click(selector, text string) {
	b.t.Helper()
	b.eval(fmt.Sprintf("[...document.querySelectorAll(%q)].find(e => e.textContent.includes(%q)).click()", selector, text))
}

func (b tab) search(text string) {
	b.t.Helper()
	b.eval("document.querySelector('input[type=search]').select()")
	b.do(chromedp.KeyEvent(text))
}

func TestHTMLReport(t *testing.T) {
	t.Parallel()
	b := newBrowser(t)
	p := hostileProject(t)
	p.gauge(1, "run", "-r", "html=report.html")
	b.open("file://" + filepath.ToSlash(p.path("report.html")))
	b.shows("✗ Failed", "Showing 7 of 7")
	b.click("summary.case", "injected")
	b.shows("Assertions", hostile[0])
	equal(t, "injected markup", b.eval("[document.title, document.querySelectorAll('#injected, img').length]"), "gauge: failed,0")

	p = newProject(t, fake.Echo)
	p.numbered(10_000, "provider: echo\nassert: [{not-contains: wrong}]")
	p.gauge(0, "run", "-u")
	p.edit("cases.csv", "q9876\n", "q9876 is wrong\n")
	p.gauge(1, "run", "-r", "html=report.html")
	b.open("file://" + filepath.ToSlash(p.path("report.html")))
	b.shows("Showing 1 of 1")
	b.click("summary.case", "9876")
	b.shows("Regression: was passing, now fails")
	equal(t, "the diff", b.eval("document.querySelector('.diff ins').textContent"), " is wrong")
	b.click("button", "All")
	b.shows("Showing 100 of 10,000")
	b.click("button", "Show more")
	b.shows("Showing 200 of 10,000")
	b.search("Q123")
	b.shows("Showing 11 of 11")
}
