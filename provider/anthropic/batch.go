package anthropic

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"net/http"
	"net/url"
	"slices"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/tidwall/gjson"

	"github.com/gauge/gauge/internal/journal"
	"github.com/gauge/gauge/llm"
	"github.com/gauge/gauge/provider/internal/web"
)

func (*client) BatchLimits() (requests, bytes int) { return 100_000, 255_000_000 }

func (c *client) BatchLine(id string, r llm.Request) ([]byte, error) {
	return json.Marshal(struct {
		ID     string               `json:"custom_id"`
		Params sdk.MessageNewParams `json:"params"`
	}{id, c.params(r)})
}

func (c *client) SubmitBatch(ctx context.Context, lines io.Reader) (string, error) {
	text, err := io.ReadAll(lines)
	if err != nil {
		return "", err
	}
	body := slices.Concat([]byte(`{"requests":[`), bytes.ReplaceAll(bytes.TrimSpace(text), []byte("\n"), []byte(",")), []byte("]}"))
	batch, err := c.sdk.Messages.Batches.New(ctx, sdk.MessageBatchNewParams{}, option.WithRequestBody("application/json", body))
	if err != nil {
		return "", web.Cause(err)
	}
	return batch.ID, nil
}

func (c *client) BatchEnded(ctx context.Context, id string) (bool, error) {
	batch, err := c.sdk.Messages.Batches.Get(ctx, id, sdk.MessageBatchGetParams{})
	if err != nil {
		return false, web.Cause(err)
	}
	return batch.ProcessingStatus == sdk.MessageBatchProcessingStatusEnded, nil
}

func (c *client) BatchResults(ctx context.Context, id string) iter.Seq2[llm.BatchResult, error] {
	return func(yield func(llm.BatchResult, error) bool) {
		var response *http.Response
		if err := c.sdk.Get(web.Download(ctx), "v1/messages/batches/"+url.PathEscape(id)+"/results", nil, &response); err != nil {
			yield(llm.BatchResult{}, web.Cause(err))
			return
		}
		defer response.Body.Close()
		for line, err := range journal.Scan(response.Body) {
			if err != nil {
				yield(llm.BatchResult{}, err)
				return
			}
			entry := gjson.ParseBytes(line.Bytes)
			result := llm.BatchResult{ID: entry.Get("custom_id").Str}
			switch fate := entry.Get("result.type").Str; fate {
			case "succeeded":
				result.Response, result.Err = readMessage([]byte(entry.Get("result.message").Raw))
			case "errored":
				result.Err = fmt.Errorf("the batch refused the request: %s", entry.Get("result.error.error.message"))
			default:
				result.Err = fmt.Errorf("the request was not run: the batch reports it %s", fate)
			}
			if result.ID != "" && !yield(result, nil) {
				return
			}
		}
	}
}
