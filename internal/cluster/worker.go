package cluster

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/harmonium/harmonium/data"
	"github.com/harmonium/harmonium/models/tune"
)

const (
	// A job is run alone once aloneAfter workers have died with it, so that it takes no other job along, and
	// has failed once mostLosses have.
	aloneAfter, mostLosses = 2, 4
	setsInMemory           = 4
)

var errIdle = errors.New("no job came")

type worker struct {
	Options
	queue
	evaluator tune.Evaluator
	conn      *nats.Conn
	stop      context.CancelCauseFunc

	idle    *time.Timer // runs while no job does
	maxIdle time.Duration
	mutex   sync.Mutex
	busy    int
	done    atomic.Int64

	turn    sync.RWMutex
	loading sync.Mutex
	sets    map[string]*data.Set
}

// Work carries out jobs until ctx ends, or none has come for maxIdle. It waits for a server that is not there
// yet or any more, and returns the number of jobs done.
func Work(ctx context.Context, o Options, e tune.Evaluator, maxIdle time.Duration) (int, error) {
	w := &worker{Options: o, evaluator: e, maxIdle: maxIdle, sets: map[string]*data.Set{}}
	ctx, w.stop = context.WithCancelCause(ctx)
	defer w.stop(nil)
	w.idle = time.AfterFunc(maxIdle, func() { w.stop(errIdle) })
	defer w.idle.Stop()
	if err := w.join(ctx); err != nil {
		return 0, err
	}
	defer w.conn.Close()
	o.Note("joined, with room for %d jobs at once", e.Slots())
	var slots sync.WaitGroup
	for range e.Slots() {
		slots.Go(func() { w.fetch(ctx) })
	}
	slots.Wait()
	if err := context.Cause(ctx); !errors.Is(err, errIdle) {
		return int(w.done.Load()), err
	}
	return int(w.done.Load()), nil
}

// join waits for a server, and for a search on it.
func (w *worker) join(ctx context.Context) (err error) {
	var js jetstream.JetStream
	for told := false; ; told = true {
		if js == nil {
			w.conn, js, err = w.connect()
		}
		if js != nil {
			w.conn.SetClosedHandler(func(conn *nats.Conn) { w.stop(explain(conn.LastError())) })
			var failures [3]error
			w.jobs, failures[0] = js.Consumer(ctx, jobStream, workerGroup)
			w.outcomes, failures[1] = js.KeyValue(ctx, outcomeBucket)
			w.objects, failures[2] = js.ObjectStore(ctx, objectBucket)
			if err = cmp.Or(failures[:]...); err == nil {
				if !w.accept(w.jobs.CachedInfo().Config.Metadata["version"]) {
					w.conn.Close()
				}
				return context.Cause(ctx)
			}
			err = fmt.Errorf("the server has no search: %w", err)
		} else if _, away := errors.AsType[*net.OpError](err); !away && !errors.Is(err, nats.ErrNoServers) && !errors.Is(err, io.EOF) {
			return err
		}
		if !told {
			w.Note("%v; waiting", err)
		}
		if pause(ctx, retryWait) {
			continue
		}
		if w.conn.Close(); errors.Is(context.Cause(ctx), errIdle) {
			return err
		}
		return context.Cause(ctx)
	}
}

// accept ends the worker unless a search is of its own version.
func (w *worker) accept(version string) bool {
	if version != w.Version {
		w.stop(fmt.Errorf("refused: the search runs version %s and this worker %s; give both the same program", version, w.Version))
	}
	return version == w.Version
}

func (w *worker) fetch(ctx context.Context) {
	for ctx.Err() == nil {
		waiting, cancel := context.WithTimeout(ctx, 3*time.Second)
		message, err := w.jobs.Next(jetstream.FetchContext(waiting))
		if cancel(); err == nil {
			w.count(1)
			w.handle(ctx, message)
			w.count(-1)
		} else if !errors.Is(err, nats.ErrTimeout) && !errors.Is(err, context.DeadlineExceeded) {
			pause(ctx, retryWait)
		}
	}
}

func (w *worker) count(change int) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.busy += change; w.busy > 0 {
		w.idle.Stop()
	} else {
		w.idle.Reset(w.maxIdle)
	}
}

// handle ignores the errors of its signals to the server. A job whose signal is lost is merely sent again.
func (w *worker) handle(ctx context.Context, message jetstream.Msg) {
	beating, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		for pause(beating, w.jobs.CachedInfo().Config.AckWait/5) {
			_ = message.InProgress()
		}
	}()
	key, losses := strings.TrimPrefix(message.Subject(), jobSubjects), 0
	if entry, err := w.outcomes.Get(ctx, key); err == nil && entry != nil {
		_ = message.Ack()
		return
	}
	if about, err := message.Metadata(); err == nil && about.NumDelivered > 1 {
		losses = w.losses(ctx, key) + 1
	}
	err := w.carryOut(ctx, key, message.Data(), losses)
	if stop(); err == nil {
		w.done.Add(1)
		_ = message.Ack()
		return
	}
	// A job that is handed back has killed nobody.
	parting, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	_, _ = w.outcomes.PutString(parting, key+".losses", strconv.Itoa(losses-1))
	_ = message.NakWithDelay(retryWait)
}

// losses returns how many workers had died with a job when it was last begun.
func (w *worker) losses(ctx context.Context, key string) (n int) {
	if entry, err := w.outcomes.Get(ctx, key+".losses"); err == nil {
		n, _ = strconv.Atoi(string(entry.Value()))
	}
	return n
}

func (w *worker) carryOut(ctx context.Context, key string, text []byte, losses int) (err error) {
	var o order
	if err := json.Unmarshal(text, &o); !w.accept(o.Version) || err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	turn := w.turn.RLocker()
	if losses >= aloneAfter {
		turn = &w.turn
	}
	turn.Lock()
	defer turn.Unlock()
	if losses > 0 {
		if _, err := w.outcomes.PutString(ctx, key+".losses", strconv.Itoa(losses)); err != nil {
			return err
		}
	}
	if losses >= mostLosses {
		return w.submit(ctx, key, tune.Outcome{Error: fmt.Sprintf("%d workers died while they had it", losses)})
	}
	set, err := w.load(ctx, o.Data)
	if err != nil {
		return err
	}
	outcome, err := w.evaluator.Evaluate(ctx, set, o.Job)
	if err != nil {
		return err
	}
	// The work is worth waiting a while for the server.
	for since := time.Now(); ; {
		if err = w.submit(ctx, key, outcome); err == nil || time.Since(since) > w.maxIdle || !pause(ctx, retryWait) {
			return err
		}
	}
}

// submit stores an outcome, unless another worker was first.
func (w *worker) submit(ctx context.Context, key string, o tune.Outcome) error {
	r := receipt{Outcome: o}
	if r.Model = nil; o.Model != nil {
		search, _, _ := strings.Cut(key, ".")
		r.Object = named(search, o.Model)
		if _, err := w.objects.PutBytes(ctx, r.Object, o.Model); err != nil {
			return err
		}
	}
	text, err := json.Marshal(r)
	if err == nil {
		_, err = w.outcomes.Create(ctx, key, text)
	}
	if errors.Is(err, jetstream.ErrKeyExists) {
		return nil
	}
	return err
}

func (w *worker) load(ctx context.Context, name string) (*data.Set, error) {
	w.loading.Lock()
	defer w.loading.Unlock()
	if set := w.sets[name]; set != nil {
		return set, nil
	}
	encoded, err := w.objects.GetBytes(ctx, name)
	set := &data.Set{}
	if err := cmp.Or(err, gob.NewDecoder(bytes.NewReader(encoded)).Decode(set)); err != nil {
		return nil, err
	}
	if len(w.sets) == setsInMemory {
		clear(w.sets)
	}
	w.sets[name] = set
	return set, nil
}
