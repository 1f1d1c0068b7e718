package journal

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"

	"golang.org/x/sync/singleflight"

	"github.com/harmonium/harmonium/data"
	"github.com/harmonium/harmonium/models/tune"
)

// Remember returns an evaluator that hands e only the jobs which the journal lacks, and each of those once.
// Models are too large for it, so a job that asks for one is always carried out.
func (j *Journal) Remember(e tune.Evaluator) tune.Evaluator {
	return &remembering{Evaluator: e, journal: j}
}

type remembering struct {
	tune.Evaluator
	journal *Journal
	running singleflight.Group
}

func (r *remembering) Evaluate(ctx context.Context, set *data.Set, job tune.Job) (tune.Outcome, error) {
	text, err := json.Marshal([]any{set.SHA256, job})
	if err != nil || job.Keep {
		return r.Evaluator.Evaluate(ctx, set, job)
	}
	sum := sha256.Sum256(text)
	key := hex.EncodeToString(sum[:16])
	outcome, err, _ := r.running.Do(key, func() (any, error) {
		var o tune.Outcome
		if r.journal.Find(key, &o) {
			return o, nil
		}
		o, err := r.Evaluator.Evaluate(ctx, set, job)
		if err != nil {
			return o, err
		}
		return o, r.journal.Add(key, o)
	})
	return outcome.(tune.Outcome), err
}
