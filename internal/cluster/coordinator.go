package cluster

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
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

// create makes whichever stores the server lacks.
func (c *Coordinator) create(ctx context.Context) (q queue, err error) {
	if q.objects, err = c.js.CreateOrUpdateObjectStore(ctx, jetstream.ObjectStoreConfig{Bucket: objectBucket, TTL: lifetime, Storage: c.storage}); err != nil {
		return q, err
	}
	if q.outcomes, err = c.js.CreateOrUpdateKeyValue(ctx, jetstream.KeyValueConfig{Bucket: outcomeBucket, TTL: lifetime, Storage: c.storage}); err != nil {
		return q, err
	}
	// Each job has its own subject, which holds one message, so offering it again does no harm.
	stream, err := c.js.CreateOrUpdateStream(ctx, jetstream.StreamConfig{
		Name: jobStream, Subjects: []string{jobSubjects + ">"}, Retention: jetstream.WorkQueuePolicy, MaxAge: lifetime, Storage: c.storage,
		MaxMsgsPerSubject: 1, Discard: jetstream.DiscardNew, DiscardNewPerSubject: true,
	})
	if err != nil {
		return q, err
	}
	q.jobs, err = stream.CreateOrUpdateConsumer(ctx, jetstream.ConsumerConfig{
		Durable: workerGroup, AckWait: c.patience, MaxAckPending: -1, MaxWaiting: 1 << 16, Metadata: map[string]string{"version": c.Version},
	})
	return q, err
}

func (c *Coordinator) review() {
	select {
	case c.doubt <- struct{}{}:
	default:
	}
}

// watch takes in outcomes until the coordinator is closed.
func (c *Coordinator) watch() {
	for failures := 0; c.ctx.Err() == nil; {
		switch err := c.watchOnce(); {
		case c.conn.IsClosed():
			c.stop(explain(c.conn.LastError()))
		case err == nil || !c.conn.IsConnected():
			failures = 0
		case failures == mostFailures:
			c.stop(fmt.Errorf("the NATS server keeps failing: %w", err))
		default:
			failures++
		}
		pause(c.ctx, retryWait)
	}
}

// watchOnce makes sure that the server has all it needs, and then listens until there is a doubt.
func (c *Coordinator) watchOnce() error {
	if _, err := c.create(c.ctx); err != nil {
		return err
	}
	watcher, err := c.outcomes.Watch(c.ctx, c.search+".*", jetstream.UpdatesOnly())
	if err != nil {
		return err
	}
	defer func() { _ = watcher.Stop() }() // the server may be gone
	c.shared.Lock()
	for name := range c.sets {
		err = cmp.Or(err, c.upload(name))
	}
	c.shared.Unlock()
	c.mutex.Lock()
	jobs := maps.Clone(c.pending)
	c.mutex.Unlock()
	for _, key := range slices.Sorted(maps.Keys(jobs)) {
		if err == nil {
			err = c.offer(key, jobs[key])
		}
	}
	for review := time.After(reviewEvery); err == nil; {
		select {
		case entry, open := <-watcher.Updates():
			if !open {
				return nats.ErrBadSubscription
			} else if entry != nil {
				c.deliver(entry.Key(), entry.Value())
			}
		case <-c.doubt:
			return nil
		case <-review:
			return nil
		case <-c.ctx.Done():
			return nil
		}
	}
	return err
}

// offer queues a job, unless its outcome is there.
func (c *Coordinator) offer(key string, p *pending) error {
	entry, err := c.outcomes.Get(c.ctx, key)
	if err == nil {
		c.deliver(key, entry.Value())
	} else if errors.Is(err, jetstream.ErrKeyNotFound) {
		_, err = c.js.Publish(c.ctx, jobSubjects+key, p.order)
	}
	if refusal, ok := errors.AsType[*jetstream.APIError](err); ok && refusal.ErrorCode == queued {
		return nil
	}
	return err
}

// deliver passes on the first outcome of a job, and drops any other.
func (c *Coordinator) deliver(key string, receipt []byte) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if p := c.pending[key]; p != nil && len(receipt) > 0 {
		p.receipt = receipt
		close(p.done)
		delete(c.pending, key)
	}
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
