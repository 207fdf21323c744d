// Package all registers every vendor's provider with gauge:
//
//	import _ "github.com/gauge/gauge/provider/all"
//
// To compile one vendor's SDK and not all three, register it yourself:
//
//	gauge.RegisterProvider("openai", openai.New)
package all

import (
	"github.com/gauge/gauge"
	"github.com/gauge/gauge/provider/anthropic"
	"github.com/gauge/gauge/provider/google"
	"github.com/gauge/gauge/provider/ollama"
	"github.com/gauge/gauge/provider/openai"
)

func init() {
	gauge.RegisterProvider("openai", openai.New)
	gauge.RegisterProvider("openai-compat", openai.NewCompat)
	gauge.RegisterProvider("azure", openai.NewAzure)
	gauge.RegisterProvider("anthropic", anthropic.New)
	gauge.RegisterProvider("google", google.New)
	gauge.RegisterProvider("gemini", google.New)
	gauge.RegisterProvider("ollama", ollama.New)
}
