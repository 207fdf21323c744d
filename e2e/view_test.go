package e2e

import (
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/tidwall/gjson"

	"github.com/gauge/gauge/internal/fake"
)

var screenshots = flag.String("screenshots", "", "a folder for TestScreenshots to save each page in")

func (p *project) view(args ...string) string {
	p.Helper()
	server := p.start(append([]string{"view"}, args...)...)
	p.Cleanup(func() { _ = server.Wait() })
	eventually(p.T, "the address", func() bool { return strings.HasSuffix(server.stdout.String(), "\n") })
	return strings.TrimSpace(server.stdout.String())
}

func (p *project) request(method, address, body string, change func(*http.Request)) (int, string) {
	p.Helper()
	r, err := http.NewRequestWithContext(p.Context(), method, address, strings.NewReader(body))
	if p.must(err); change != nil {
		change(r)
	}
	response, err := http.DefaultClient.Do(r)
	p.must(err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	p.must(err)
	return response.StatusCode, string(text)
}

func TestViewAnswersOnlyItsOwnPage(t *testing.T) {
	t.Parallel()
	p := gated(t, nil)
	p.must(os.Remove(p.path("labels.jsonl")))
	address := p.view("--assist", "model")
	contains(t, address, "http://127.0.0.1:")
	for name, change := range map[string]func(*http.Request){
		"no token":       func(r *http.Request) { r.URL.Path = "/api/label" },
		"a wrong token":  func(r *http.Request) { r.URL.Path = "/guess/api/label" },
		"another origin": func(r *http.Request) { r.Header.Set("Origin", "http://example.com") },
		"another host":   func(r *http.Request) { r.Host = "example.com:" + r.URL.Port() },
	} {
		status, _ := p.request("POST", address+"api/label", `{"split":"holdout"}`, change)
		equal(t, "the status with "+name, status, http.StatusForbidden)
	}
	status, _ := p.request("GET", address+"api/runs/..%2F..%2Fruns", "", nil)
	equal(t, "the status of a path", status, http.StatusBadRequest)

	_, blind := p.request("POST", address+"api/label", `{"split":"holdout"}`, nil)
	equal(t, "a holdout card", gjson.Get(blind, "card.@keys").Raw, `["id","text"]`)
	lacks(t, blind, "proposal", "predict", "stratum", "random")
	equal(t, "calls for the holdout", p.calls(), 0)
	_, assisted := p.request("POST", address+"api/label", `{"split":"dev"}`, nil)
	contains(t, assisted, `"proposal":"`)
}

func TestViewRunsAndComparisons(t *testing.T) {
	t.Parallel()
	b := newBrowser(t)
	p := newProject(t, func(r fake.Request) fake.Reply {
		if isJudge(r) {
			return fake.Reply{Text: `{"reason":"its own reason","pass":true}`}
		}
		return fake.Reply{Text: map[bool]string{true: hostile[0], false: "ok"}[number(r) < map[string]int{"worse": 12}[r.Model]]}
	})
	p.numbered(150, "provider: openai/good\nassert: [{equals: ok}]\nslices: [q]")
	p.run(0, "-u")
	p.run(1, "--provider", "openai/worse", "--provider", "openai/good")
	address := p.view()
	b.open(address)
	b.shows("✗ Failed", "✓ Passed")
	b.eval("document.querySelectorAll('[type=checkbox]').forEach(box => box.click())")
	b.click("button", "Compare")
	b.shows("Worse, beyond noise", "12 broke", "Showing 12 of 12")

	b.open(address + "#")
	b.shows("Regressions")
	b.click("td a", "")
	b.shows("Showing 12 of 12", "8.0 points higher")
	b.search("q11")
	b.shows("Showing 1 of 1")
	b.click("summary.case", "")
	b.shows("Regression: was passing", hostile[0])
	equal(t, "injected markup", b.eval("document.querySelectorAll('#injected, img').length"), "0")
	b.click("button", "All")
	b.shows("Showing 22 of 22")
	b.click("button.link", "q = q110")
	b.shows("Showing 1 of 1")
	b.click("a", "Compare openai/good with openai/worse")
	b.shows("12 fixed", "First: openai/worse")

	p.numbered(2, "provider: openai/good\nassert: [{llm-judge: kind}]")
	b.open(address + "#run?id=" + p.run(0).Get("run.id").Str)
	b.shows("Audit the judge")
	b.click("a", "Audit")
	b.shows("0 of 2 labelled")
	b.do(chromedp.KeyEvent("12"))
	b.shows("1 disagreement", "its own reason")
}

func TestViewGateAndLabelling(t *testing.T) {
	t.Parallel()
	b := newBrowser(t)
	p := gated(t, nil)
	dev, held := p.eval(0, "dev").Get("config.runId").Str, p.eval(0, "holdout").Get("config.runId").Str
	b.open("file://" + filepath.ToSlash(p.path("runs/"+dev+"/report.html")))
	b.shows("✓ Passed dev preview", "By confidence level", "Calibration")
	b.click("button.cell", "")
	b.shows("Items of note, predicted as note", "thanks")
	lacks(t, p.read("runs/"+held+"/report.html"), "crash")

	p.must(os.Remove(p.path("labels.jsonl")))
	p.edit("a.task.yaml", "paths:", "labeling: {guidelines: Be fair to each., ask: {component: {kinds: [bug], default: core}}}\npaths:")
	address := p.view()
	b.open(address + "#gate?id=" + held)
	b.shows("holdout, look 1", "opened the holdout for model")
	b.click("a", "Label holdout")
	b.shows("0 of 150 labelled")
	b.do(chromedp.KeyEvent("g1111111111u2"))
	b.shows("Be fair to each.", "bug: component")
	b.do(chromedp.KeyEvent("web\r"))
	b.shows("10 of 150 labelled")
	labels := p.jsonl("labels.jsonl")
	labels.is("#", "12", "10.retracted", "true", "11.id", labels.Get("9.id").Str, "11.component", "web", "11.provenance", "hand")

	// Two tabs and a terminal label the same split at once.
	p.must(os.Remove(p.path("labels.jsonl")))
	tabs := []tab{b.newTab(), b.newTab()}
	for _, each := range tabs {
		each.open(address + "#label?split=dev")
		each.shows("0 of 150")
	}
	var typing sync.WaitGroup
	for _, each := range tabs {
		typing.Go(func() {
			each.eval("[...Array(30)].map(() => document.body.dispatchEvent(new KeyboardEvent('keydown', {key: '1', bubbles: true})))")
		})
	}
	p.piped(0, strings.Repeat("1\n", 30), "label", "--split", "dev")
	typing.Wait()
	eventually(t, "90 labels", func() bool { return strings.Count(p.read("labels.jsonl"), "\n") == 90 })
	p.jsonl("labels.jsonl").is(`#(kind=="note")#|#`, "90")
}

// TestScreenshots saves each page of the gauge view whose address is in
// GAUGE_VIEW, light and dark, wide and narrow, and checks that none overflows.
func TestScreenshots(t *testing.T) {
	if *screenshots == "" {
		t.Skip("give -screenshots a folder, and set GAUGE_VIEW")
	}
	b := newBrowser(t)
	for i, address := range strings.Fields(os.Getenv("GAUGE_VIEW")) {
		for _, width := range []int64{1440, 390} {
			for _, scheme := range []string{"light", "dark"} {
				b.do(chromedp.EmulateViewport(width, 800), chromedp.Navigate("about:blank"), chromedp.Navigate(address))
				_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}})
				eventually(t, "the page", func() bool {
					return b.eval("!!document.querySelector('main h1') && !document.querySelector('.foot:empty')") == "true"
				})
				equal(t, "the width of "+address, b.eval("document.documentElement.scrollWidth <= innerWidth"), "true")
				image, shotErr := chromedp.Run(b.ctx, chromedp.CaptureScreenshot())
				if err != nil || shotErr != nil || os.WriteFile(filepath.Join(*screenshots, fmt.Sprintf("%d-%d-%s.png", i, width, scheme)), image, 0o666) != nil {
					t.Fatal(err, shotErr)
				}
			}
		}
	}
}
