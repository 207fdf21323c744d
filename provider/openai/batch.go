package openai

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"net/http"
	"slices"

	sdk "github.com/openai/openai-go/v3"
	"github.com/tidwall/gjson"

	"github.com/gauge/gauge/internal/journal"
	"github.com/gauge/gauge/llm"
	"github.com/gauge/gauge/provider/internal/web"
)

// batchClient is OpenAI itself, which has a batch API.
type batchClient struct {
	*client
	files   sdk.FileService
	batches sdk.BatchService
}

func (batchClient) BatchLimits() (requests, bytes int) { return 50_000, 200_000_000 }

func (c batchClient) BatchLine(id string, r llm.Request) ([]byte, error) {
	return json.Marshal(struct {
		ID     string                      `json:"custom_id"`
		Method string                      `json:"method"`
		URL    string                      `json:"url"`
		Body   sdk.ChatCompletionNewParams `json:"body"`
	}{id, http.MethodPost, string(sdk.BatchNewParamsEndpointV1ChatCompletions), c.params(r)})
}

func (c batchClient) SubmitBatch(ctx context.Context, lines io.Reader) (string, error) {
	file, err := c.files.New(ctx, sdk.FileNewParams{File: sdk.File(lines, "gauge.jsonl", "application/jsonl"), Purpose: sdk.FilePurposeBatch})
	if err != nil {
		return "", web.Cause(err)
	}
	batch, err := c.batches.New(ctx, sdk.BatchNewParams{
		InputFileID: file.ID, Endpoint: sdk.BatchNewParamsEndpointV1ChatCompletions, CompletionWindow: sdk.BatchNewParamsCompletionWindow24h,
	})
	if err != nil {
		return "", web.Cause(err)
	}
	return batch.ID, nil
}

func (c batchClient) BatchEnded(ctx context.Context, id string) (bool, error) {
	batch, err := c.batches.Get(ctx, id)
	if err != nil {
		return false, web.Cause(err)
	}
	return slices.Contains([]sdk.BatchStatus{sdk.BatchStatusCompleted, sdk.BatchStatusFailed, sdk.BatchStatusExpired, sdk.BatchStatusCancelled}, batch.Status), nil
}

func (c batchClient) BatchResults(ctx context.Context, id string) iter.Seq2[llm.BatchResult, error] {
	return func(yield func(llm.BatchResult, error) bool) {
		batch, err := c.batches.Get(ctx, id)
		if err != nil {
			yield(llm.BatchResult{}, web.Cause(err))
			return
		}
		if len(batch.Errors.Data) > 0 && !yield(llm.BatchResult{Err: fmt.Errorf("the batch failed: %s", batch.Errors.Data[0].Message)}, nil) {
			return
		}
		for _, file := range []string{batch.OutputFileID, batch.ErrorFileID} {
			if file != "" && !c.readResults(ctx, file, yield) {
				return
			}
		}
	}
}

func (c batchClient) readResults(ctx context.Context, file string, yield func(llm.BatchResult, error) bool) bool {
	response, err := c.files.Content(web.Download(ctx), file)
	if err != nil {
		yield(llm.BatchResult{}, web.Cause(err))
		return false
	}
	defer response.Body.Close()
	for line, err := range journal.Scan(response.Body) {
		if err != nil {
			yield(llm.BatchResult{}, err)
			return false
		}
		entry := gjson.ParseBytes(line.Bytes)
		result, body := llm.BatchResult{ID: entry.Get("custom_id").Str}, []byte(entry.Get("response.body").Raw)
		switch status := int(entry.Get("response.status_code").Int()); status {
		case 0:
			result.Err = fmt.Errorf("%s: %s", entry.Get("error.code"), entry.Get("error.message"))
		case http.StatusOK:
			result.Response, result.Err = readCompletion(body)
		default:
			result.Err = web.Classify(status, nil, body)
		}
		if result.ID != "" && !yield(result, nil) {
			return false
		}
	}
	return true
}
