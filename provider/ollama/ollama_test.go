package ollama

import "testing"

func TestAddress(t *testing.T) {
	for setting, want := range map[string]string{
		"":                   "http://127.0.0.1:11434/",
		":8080":              "http://127.0.0.1:8080/",
		`"box"`:              "http://box:11434/",
		"box/llm":            "http://box:11434/llm",
		"::1":                "http://[::1]:11434/",
		"[::1]:9":            "http://[::1]:9/",
		"http://example.com": "http://example.com",
		"ollama.com":         "https://ollama.com",
	} {
		if got := address(setting); got != want {
			t.Errorf("%q gives %q, want %q", setting, got, want)
		}
	}
}
