//go:build unix

package e2e

import (
	"fmt"
	"net"
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/gauge/gauge/internal/fake"
)

// These tests use real model servers and a tiny model of random weights, whose
// replies are noise. So they check the protocol, and not the answers.

func tinyModel(t *testing.T) (p *project, address string) {
	t.Helper()
	maker := shared(t, "tools/tinymodel.py")
	p = newProject(t, fake.Echo)
	p.command(need(t, "python3"), maker, "tiny.gguf").start().wait(0)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	p.must(err)
	defer listener.Close()
	return p, listener.Addr().String()
}

func (p *project) serve(health string, name string, args ...string) {
	p.Helper()
	server := p.command(name, args...)
	server.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	server.Cancel = func() error { return syscall.Kill(-server.Process.Pid, syscall.SIGKILL) }
	server.start()
	p.Cleanup(func() { _ = server.Wait() })
	eventually(p.T, name, func() bool {
		response, err := http.Get(health)
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	})
}

// exercise covers chat, a schema, a judge's schema and embeddings.
func exercise(p *project, provider string) {
	p.Helper()
	model := strings.TrimSuffix(provider, "}") + ", params: {maxTokens: 1500, seed: 1}}"
	p.write("a.eval.yaml", fmt.Sprintf("provider: %s\njudge: %[1]s\nembedding: %[1]s\nscenario: {system: Be brief.}\nprompt: hi\n", model)+
		"schema: {type: object, properties: {ok: {type: boolean}}, required: [ok], additionalProperties: false}\n"+
		"assert: [{contains: ok}, {similarity: {reference: a cat, min: 0}}, {llm-judge: good}]")
	run := p.start("run", "-r", "json")
	_ = run.Wait()
	r := run.json().is("cases.0.error", "null", "cases.0.assertions.#", "3", "cases.0.assertions.0.pass", "true").
		has("cases.0.assertions.1.message", "cosine").has("cases.0.assertions.2.message", "judge")
	if r.Get("summary.inputTokens").Int() == 0 || r.Get("summary.outputTokens").Int() == 0 {
		p.Errorf("no usage in %s", r.Get("summary"))
	}
	p.edit("a.eval.yaml", "maxTokens: 1500", "maxTokens: 1")
	p.run(3).has("cases.0.error", "cut off")
	p.edit("a.eval.yaml", "prompt: hi", "prompt: "+strings.Repeat("word ", 5000))
	p.run(3).has("cases.0.error", "HTTP 400") // And not a prompt cut in silence.
}

func TestRealLlamaServer(t *testing.T) {
	t.Parallel()
	server := need(t, "llama-server")
	p, address := tinyModel(t)
	_, port, _ := net.SplitHostPort(address)
	p.serve("http://"+address+"/health", server, "-m", "tiny.gguf", "--alias", "tiny", "--host", "127.0.0.1", "--port", port,
		"-c", "2048", "-np", "1", "-t", "1", "--embeddings", "--pooling", "mean", "--api-key", fake.Key)
	exercise(p, "{type: openai-compat, baseUrl: 'http://"+address+"/v1', model: tiny, apiKeyEnv: OPENAI_API_KEY}")

	p.env = append(p.env, "ANTHROPIC_BASE_URL=http://"+address)
	p.numbered(3, "provider: anthropic/tiny\nscenario: {system: Be brief.}\nparams: {maxTokens: 1500}")
	if tokens := p.run(0).is("summary.passed", "3").Get("summary.inputTokens").Int(); tokens < 30 {
		t.Errorf("%d input tokens", tokens)
	}
	p.env = append(p.env, "ANTHROPIC_API_KEY=wrong")
	p.run(3).has("causes", "HTTP 401")
}

func TestRealOllama(t *testing.T) {
	t.Parallel()
	server := need(t, "ollama")
	p, address := tinyModel(t)
	p.env = append(p.env, "OLLAMA_HOST="+address, "OLLAMA_MODELS="+p.path("models"), "OLLAMA_NO_CLOUD=1")
	p.serve("http://"+address+"/api/version", server, "serve")
	p.write("Modelfile", "FROM ./tiny.gguf\nPARAMETER num_thread 1\nPARAMETER num_ctx 2048\n")
	p.command(server, "create", "tiny", "-f", "Modelfile").start().wait(0)
	exercise(p, "{type: ollama, model: tiny}")
	p.run(3, "--provider", "ollama/absent").has("cases.0.error", "HTTP 404")
}
