package cli

import (
	"bytes"
	"encoding/json"
	"io"
	"time"

	"github.com/harmonium/harmonium/models/train"
)

// checkpoint is a training in progress, with its settings and its log so far.
type checkpoint struct {
	Settings, Log []byte
	Training      *train.Checkpoint
}

// observer logs a training and keeps its checkpoints. It goes on from the folder's, if that is of the same training.
func (f folder) observer(c train.Config, work func(train.Observer) error) error {
	settings, err := json.Marshal(c)
	if err != nil {
		return err
	}
	var state checkpoint
	if err := f.unseal(checkpointFile, &state, "remove it, and the training begins again"); err != nil {
		return err
	}
	if !bytes.Equal(state.Settings, settings) { // an extended search has another winner
		state = checkpoint{Settings: settings}
	}
	log, begun := bytes.NewBuffer(state.Log), time.Now()
	next := begun.Add(time.Second)
	keeper := &train.Keeper{From: state.Training, Due: func() bool { return time.Now().After(next) }, Save: func(now *train.Checkpoint) error {
		// A kill loses a twentieth of the work so far, or a minute. Saving takes at most a fiftieth of the time.
		before := time.Now()
		err := f.seal(checkpointFile, checkpoint{settings, log.Bytes(), now})
		next = time.Now().Add(max(min(time.Since(begun)/20, time.Minute), time.Second, 50*time.Since(before)))
		return err
	}}
	return f.lines(logFile, func(w io.Writer) error {
		if _, err := w.Write(log.Bytes()); err != nil {
			return err
		}
		lines := json.NewEncoder(io.MultiWriter(w, log))
		return work(train.Observer{Keeper: keeper, Epoch: func(e train.Epoch) error { return lines.Encode(e) }})
	})
}
