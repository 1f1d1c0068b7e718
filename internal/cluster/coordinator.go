package cluster

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/harmonium/harmonium/data"
	"github.com/harmonium/harmonium/models/tune"
)

const (
	// inFlight is the most jobs of one search in the queue, and the most searches at once.
	inFlight = 2048
	// reviewEvery is how often the server is checked for losses that no reconnection announced.
	reviewEvery = time.Minute
	// mostFailures of a server that can be reached, one after another, end the search.
	mostFailures = 40
	// queued is JetStream's answer to a job that is in the queue already.
	queued jetstream.ErrorCode = 10077
)

// Coordinator is the [tune.Evaluator] that hands jobs to workers.
type Coordinator struct {
	Options
	search   string
	patience time.Duration
	storage  jetstream.StorageType
	conn     *nats.Conn
	js       jetstream.JetStream
	queue

	ctx      context.Context
	stop     context.CancelCauseFunc
	watching sync.WaitGroup
	doubt    chan struct{} // asks for a review

	mutex   sync.Mutex
	pending map[string]*pending
	shared  sync.Mutex
	names   map[[3]*data.Table]string
	sets    map[string][]byte
}

// pending is a job without an outcome.
type pending struct {
	order   []byte
	done    chan struct{}
	receipt []byte
}

// Coordinate joins the user's own server at o.URL, or else an embedded one. search tells this search's jobs
// from others', and stays the same when it is resumed.
func Coordinate(ctx context.Context, o Options, embedded *Server, search string) (*Coordinator, error) {
	return coordinate(ctx, o, embedded, search, usualPatience)
}

func coordinate(ctx context.Context, o Options, embedded *Server, search string, patience time.Duration) (_ *Coordinator, err error) {
	c := &Coordinator{
		Options: o, search: search, patience: patience, doubt: make(chan struct{}, 1),
		pending: map[string]*pending{}, names: map[[3]*data.Table]string{}, sets: map[string][]byte{},
	}
	reconnected := nats.ReconnectHandler(func(*nats.Conn) { c.review() })
	if embedded != nil {
		c.storage = jetstream.MemoryStorage
		if c.conn, err = nats.Connect("", nats.InProcessServer(embedded.nats), nats.Token(o.Secret), nats.MaxReconnects(-1), reconnected); err == nil {
			c.js, err = jetstream.New(c.conn)
		}
	} else {
		c.conn, c.js, err = c.connect(reconnected, nats.DisconnectErrHandler(func(conn *nats.Conn, _ error) {
			if !conn.IsClosed() {
				o.Note("lost the NATS server; waiting for it")
			}
		}))
	}
	if err != nil {
		return nil, err
	}
	if c.queue, err = c.create(ctx); err != nil {
		c.conn.Close()
		return nil, fmt.Errorf("cannot set up the queue, which needs JetStream (nats-server -js): %w", err)
	}
	c.ctx, c.stop = context.WithCancelCause(ctx)
	c.watching.Go(c.watch)
	return c, nil
}

// Slots implements [tune.Evaluator].
func (c *Coordinator) Slots() int { return inFlight }

// Evaluate implements [tune.Evaluator].
func (c *Coordinator) Evaluate(ctx context.Context, set *data.Set, job tune.Job) (tune.Outcome, error) {
	name, err := c.share(*set, job.Objective == tune.TestNLL)
	text, failure := json.Marshal(order{c.Version, name, job})
	if err := cmp.Or(err, failure); err != nil {
		return tune.Outcome{}, err
	}
	key := named(c.search, text)
	c.mutex.Lock()
	p := cmp.Or(c.pending[key], &pending{order: text, done: make(chan struct{})})
	c.pending[key] = p
	c.mutex.Unlock()
	if c.offer(key, p) != nil {
		c.review()
	}
	select {
	case <-ctx.Done():
		return tune.Outcome{}, ctx.Err()
	case <-c.ctx.Done():
		return tune.Outcome{}, context.Cause(c.ctx)
	case <-p.done:
	}
	var r receipt
	if err = json.Unmarshal(p.receipt, &r); err != nil || r.Object == "" {
		return r.Outcome, err
	}
	if r.Model, err = c.objects.GetBytes(ctx, r.Object); err != nil && pause(ctx, retryWait) {
		_ = c.outcomes.Delete(ctx, key) // the model is lost, so the job is done again
		return c.Evaluate(ctx, set, job)
	}
	return r.Outcome, err
}

// share returns the name of the object that holds a set. Test rows go out only to jobs that score them.
func (c *Coordinator) share(set data.Set, withTest bool) (string, error) {
	if set.Notes = nil; !withTest {
		set.Test = nil
	}
	c.shared.Lock()
	defer c.shared.Unlock()
	tables := [3]*data.Table{set.Train, set.Valid, set.Test}
	if c.names[tables] == "" {
		var encoded bytes.Buffer
		if err := gob.NewEncoder(&encoded).Encode(set); err != nil {
			return "", err
		}
		name := named(c.search, encoded.Bytes())
		if c.names[tables], c.sets[name] = name, encoded.Bytes(); c.upload(name) != nil {
			c.review()
		}
	}
	return c.names[tables], nil
}

func (c *Coordinator) upload(name string) error {
	_, err := c.objects.GetInfo(c.ctx, name)
	if errors.Is(err, jetstream.ErrObjectNotFound) {
		_, err = c.objects.PutBytes(c.ctx, name, c.sets[name])
	}
	return err
}

// Close takes the search's jobs, data and outcomes off the server. What it cannot reach expires there.
func (c *Coordinator) Close() {
	defer c.conn.Close()
	c.stop(nil)
	c.watching.Wait()
	ctx, cancel := context.WithTimeout(context.Background(), usualPatience)
	defer cancel()
	if !c.conn.IsConnected() {
		return
	}
	for name, subjects := range map[string]string{jobStream: jobSubjects, "KV_" + outcomeBucket: "$KV." + outcomeBucket + "."} {
		if stream, err := c.js.Stream(ctx, name); err == nil {
			_ = stream.Purge(ctx, jetstream.WithPurgeSubject(subjects+c.search+".>"))
		}
	}
	objects, _ := c.objects.List(ctx)
	for _, object := range objects {
		if strings.HasPrefix(object.Name, c.search+".") {
			_ = c.objects.Delete(ctx, object.Name)
		}
	}
}
