//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/gauge/gauge/internal/fake"
	"github.com/gauge/gauge/internal/syntax"
)

var (
	fenced = regexp.MustCompile("(?ms)^```(\\w+)(?: file=(\\S+))?\n(.*?)^```$")
	exits  = regexp.MustCompile(`# exits (\d+)`)
	linked = regexp.MustCompile(`\]\(([^)#:]+)[)#]`)
)

// TestDocs follows each page in an empty folder. A block with file=NAME is saved.
// In a console block, each "$ " line is run, and must print the lines below it and
// exit 0, or as its "# exits N" says.
func TestDocs(t *testing.T) {
	t.Parallel()
	pages, _ := filepath.Glob("../docs/*.md")
	for _, page := range append(pages, "../README.md") {
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			p := newProject(t, router)
			text, err := syntax.ReadText(page)
			p.must(err)
			for _, link := range linked.FindAllStringSubmatch(regexp.MustCompile("`[^`]*`").ReplaceAllString(fenced.ReplaceAllString(text, ""), ""), -1) {
				_, err := os.Stat(filepath.Join(filepath.Dir(page), link[1]))
				p.must(err)
			}
			for _, block := range fenced.FindAllStringSubmatch(text, -1) {
				if block[2] != "" {
					p.write(block[2], block[3])
				} else if block[1] == "console" {
					p.console(block[3])
				}
			}
		})
	}
}

func (p *project) console(block string) {
	p.Helper()
	for _, step := range strings.Split("\n"+block, "\n$ ")[1:] {
		command, printed, _ := strings.Cut(step, "\n")
		code := 0
		if m := exits.FindStringSubmatch(command); m != nil {
			code, _ = strconv.Atoi(m[1])
		}
		contains(p.T, p.command("sh", "-c", command).start().wait(code).all(), strings.Split(printed, "\n")...)
	}
}

func TestTheKubernetesRecipe(t *testing.T) {
	t.Parallel()
	job, err := syntax.ReadYAML("../examples/ci/kubernetes.yaml")
	merger := newProject(t, fake.Echo)
	merger.must(err)
	script := strings.ReplaceAll(job.Lookup("spec.template.spec.containers.0.args.0").Text, `"/runs/`, `"`+merger.dir+"/runs/")
	for _, index := range []string{"0", "1", "2", "3", "3"} { // The last pod is replaced.
		pod := newProject(t, fake.Echo)
		pod.numbered(40, "provider: echo")
		pod.env = append(pod.env, "JOB_COMPLETION_INDEX="+index)
		pod.command("sh", "-c", script).start().wait(0)
	}
	contains(t, merger.gauge(0, "merge", "runs").all(), "40 passed")
}
