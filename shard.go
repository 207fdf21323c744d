package gauge

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/gauge/gauge/internal/call"
)

// Shard is one part of a run that is spread over several processes. A shard only
// records: [Merge] gives the verdict.
type Shard struct {
	// Index is from 1 to Count.
	Index int `json:"index"`
	Count int `json:"count"`
}

// ParseShard reads "I/N".
func ParseShard(text string) (*Shard, error) {
	index, count, _ := strings.Cut(text, "/")
	s := &Shard{}
	s.Index, _ = strconv.Atoi(index) // What is not a number is 0, which is refused below.
	s.Count, _ = strconv.Atoi(count)
	if s.Index < 1 || s.Index > s.Count {
		return nil, fmt.Errorf("the shard is %q; write I/N, with I from 1 to N", text)
	}
	return s, nil
}

func (s *Shard) String() string { return fmt.Sprintf("%d/%d", s.Index, s.Count) }

// has reports whether a case is in the shard. It goes by the case's identity, so
// that a case stays with its cache as others come and go.
func (s *Shard) has(id ID) bool {
	return s == nil || int(xxhash.Sum64String(id.Title())%uint64(s.Count)) == s.Index-1
}

// digest identifies the suite, whichever shard of it is run, and wherever.
func (s *Suite) digest() string {
	var parts []string
	for _, e := range s.evals {
		rate := "none"
		if e.minPassRate != nil {
			rate = fmt.Sprint(*e.minPassRate)
		}
		parts = append(parts, e.spec.File, e.written, fmt.Sprint(e.contents.Sum64(), e.repeat, rate, e.spec.Slices))
	}
	return call.Hash(parts...)
}

// Merge joins the shards of one run, stored in dirs, into a run in the Store. It
// then does what the end of [Suite.Run] does, with the options' UpdateBaseline
// and Against. If cases must be rerun it calls plan; should that fail, they stay
// undecided.
func Merge(ctx context.Context, dirs []string, opts Options, plan func(Invocation) (*Suite, error)) (*Report, error) {
	info, err := mergedInfo(dirs)
	if err != nil {
		return nil, err
	}
	if info.Update = opts.UpdateBaseline; opts.Against != "" {
		info.Against = opts.Against
	}
	record := func(r *Report) error {
		if err := joinJournals(r.Dir, dirs); err != nil {
			return err
		}
		return r.refold()
	}
	return opts.Store.conduct(ctx, "", info, record, func(r *Report) error {
		suite, err := plan(info.Invocation)
		if err == nil && suite.digest() != info.Suite {
			err = errors.New("the evals here are not those that the shards ran")
		}
		if err != nil {
			r.Info.RerunProblem = strings.SplitN(err.Error(), "\n", 2)[0]
			return nil
		}
		return suite.rerun(ctx, r)
	})
}

// mergedInfo checks that dirs are all the shards of one suite, each once and whole.
func mergedInfo(dirs []string) (merged RunInfo, _ error) {
	var errs []error
	seen := map[int]string{}
	for _, dir := range dirs {
		r, err := OpenReport(dir)
		switch {
		case err != nil:
		case r.Info.Shard == nil:
			err = fmt.Errorf("%s is not a shard; merge the folders of runs made with --shard", dir)
		case merged.Shard != nil && (r.Info.Suite != merged.Suite || r.Info.Shard.Count != merged.Shard.Count):
			err = fmt.Errorf("%s ran another suite, or another number of shards, than %s; run every shard from the same commit, with the same flags", dir, seen[merged.Shard.Index])
		case seen[r.Info.Shard.Index] != "":
			err = fmt.Errorf("%s and %s are both shard %s; give one of them", seen[r.Info.Shard.Index], dir, r.Info.Shard)
		default:
			if seen[r.Info.Shard.Index] = dir; r.Summary.Skipped > 0 {
				err = fmt.Errorf("shard %s, in %s, has %d cases with no result; finish it with --resume", r.Info.Shard, dir, r.Summary.Skipped)
			}
			if merged.Shard == nil {
				merged = r.Info
				break
			}
			for i, e := range r.Info.Evals {
				merged.Evals[i].Cases += e.Cases
			}
		}
		errs = append(errs, err)
	}
	if merged.Shard == nil {
		return merged, errors.Join(append(errs, errors.New("there is no shard to merge; name the shards' run folders"))...)
	}
	var missing []string
	for i := 1; i <= merged.Shard.Count; i++ {
		if seen[i] == "" {
			missing = append(missing, (&Shard{i, merged.Shard.Count}).String())
		}
	}
	if missing != nil {
		errs = append(errs, fmt.Errorf("there is no run of shard %s; give every shard's run folder", some(missing)))
	}
	merged.Shard, merged.Ended, merged.Interrupted = nil, time.Time{}, false
	delete(merged.Invocation.Flags, "shard")
	merged.Evals = slices.Clone(merged.Evals)
	return merged, errors.Join(errs...)
}
