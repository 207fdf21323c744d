package llm

import (
	"context"
	"io"
	"iter"
)

// Batcher is a Provider with a batch API. Like Complete, each method makes one
// attempt.
type Batcher interface {
	// BatchLimits returns the most requests and bytes that one batch may hold.
	BatchLimits() (requests, bytes int)
	// BatchLine encodes one request as a line of JSON, without the newline.
	BatchLine(id string, r Request) ([]byte, error)
	// SubmitBatch creates a batch of such lines, and returns the vendor's id.
	SubmitBatch(ctx context.Context, lines io.Reader) (string, error)
	// BatchEnded reports whether the vendor has stopped working on a batch.
	BatchEnded(ctx context.Context, batch string) (bool, error)
	// BatchResults streams an ended batch's results, in any order.
	BatchResults(ctx context.Context, batch string) iter.Seq2[BatchResult, error]
}

// BatchResult is what Complete would have returned for one request of a batch.
// One without an ID gives the Err of every request that has no result.
type BatchResult struct {
	ID       string
	Response Response
	Err      error
}
