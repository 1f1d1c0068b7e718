package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// This file keeps the server in step with the coordinator.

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
