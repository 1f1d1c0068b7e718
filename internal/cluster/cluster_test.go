package cluster

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"golang.org/x/sync/errgroup"

	"github.com/harmonium/harmonium/data"
	"github.com/harmonium/harmonium/internal/conformance"
	"github.com/harmonium/harmonium/internal/journal"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/tune"
)

const secret = "open sesame"

func options(url string) Options {
	return Options{URL: url, Secret: secret, Version: "1", Note: func(string, ...any) {}}
}

// toy scores a job by its Rows, unless it is told how.
type toy func(context.Context, *data.Set, tune.Job) (tune.Outcome, error)

func (toy) Slots() int { return 1 }

func (f toy) Evaluate(ctx context.Context, set *data.Set, job tune.Job) (tune.Outcome, error) {
	if f != nil {
		return f(ctx, set, job)
	}
	return tune.Outcome{Score: float64(job.Rows + set.Train.Rows())}, nil
}

func rows() *data.Set {
	return &data.Set{Train: data.NewTable(3, 2), Valid: data.NewTable(1, 2), Test: data.NewTable(1, 2)}
}

func start(t testing.TB, address string, patience time.Duration) (*Server, *Coordinator) {
	s, err := Listen(address, secret, t.TempDir())
	conformance.Must(t, err)
	t.Cleanup(s.Close)
	c, err := coordinate(t.Context(), options(""), s, "search", patience)
	conformance.Must(t, err)
	t.Cleanup(c.Close)
	return s, c
}

func hire(t testing.TB, url string, e tune.Evaluator) {
	var done sync.WaitGroup
	done.Go(func() { _, _ = Work(t.Context(), options(url), e, time.Minute) })
	t.Cleanup(done.Wait)
}

func TestDataAndModelsTravelButTestRowsDoNot(t *testing.T) {
	s, c := start(t, "127.0.0.1:0", usualPatience)
	large := bytes.Repeat([]byte("model"), 1<<20)
	hire(t, s.URL, toy(func(_ context.Context, set *data.Set, _ tune.Job) (tune.Outcome, error) {
		return tune.Outcome{Model: large, Reliable: set.Test != nil, Updates: set.Train.Ones()[1]}, nil
	}))
	set := rows()
	set.Train.Set(2, 1, true)
	for _, objective := range []string{tune.ValidNLL, tune.TestNLL} {
		o, err := c.Evaluate(t.Context(), set, tune.Job{Objective: objective})
		if err != nil || !bytes.Equal(o.Model, large) || o.Updates != 1 || o.Reliable != (objective == tune.TestNLL) {
			t.Errorf("%s: %d bytes, test rows %v, %v", objective, len(o.Model), o.Reliable, err)
		}
	}
}

func TestWorkersWithoutTheSecretOrTheVersionAreRefused(t *testing.T) {
	s, _ := start(t, "127.0.0.1:0", usualPatience)
	for want, change := range map[string]func(*Options){
		"refused the secret": func(o *Options) { o.Secret = "guess" },
		"the secret":         func(o *Options) { o.Secret = "" },
		"version 1":          func(o *Options) { o.Version = "2" },
	} {
		o := options(s.URL)
		change(&o)
		if done, err := Work(t.Context(), o, toy(nil), time.Minute); done != 0 || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", want, err)
		}
	}
}

// tap relays a port, and keeps all that goes through.
func tap(t *testing.T, to string) (url string, seen func() string) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	conformance.Must(t, err)
	t.Cleanup(func() { l.Close() })
	r, w := io.Pipe()
	all := make(chan []byte)
	go func() { text, _ := io.ReadAll(r); all <- text }()
	go func() {
		for in, err := l.Accept(); err == nil; in, err = l.Accept() {
			if out, err := net.Dial("tcp", to); err == nil {
				go func() { _, _ = io.Copy(out, io.TeeReader(in, w)); out.Close() }()
				go func() { _, _ = io.Copy(in, io.TeeReader(out, w)); in.Close() }()
			}
		}
	}()
	return l.Addr().String(), func() string { w.Close(); return string(<-all) }
}

func TestAServerBeyondLoopbackEncrypts(t *testing.T) {
	s, c := start(t, ":0", usualPatience)
	url, seen := tap(t, "127.0.0.1"+s.URL[strings.LastIndex(s.URL, ":"):])
	wrong := options(url)
	wrong.Secret = "another secret"
	if _, err := Work(t.Context(), wrong, toy(nil), time.Minute); err == nil || !strings.Contains(err.Error(), "does not have this secret") {
		t.Error(err)
	}
	hire(t, url, toy(nil))
	if o, err := c.Evaluate(t.Context(), rows(), tune.Job{Rows: 4}); err != nil || o.Score != 7 {
		t.Error(o, err)
	}
	if traffic := seen(); len(traffic) < 1000 || strings.Contains(traffic, secret) || strings.Contains(traffic, wrong.Secret) || strings.Contains(traffic, "harmonium") {
		t.Errorf("in the open: %q", traffic)
	}
}

func TestAJobThatKillsWorkersFailsAndALongOneIsRunOnce(t *testing.T) {
	const patience = 300 * time.Millisecond
	s, c := start(t, "127.0.0.1:0", patience)
	var deaths, long atomic.Int64
	for range mostLosses + 2 {
		w := &worker{Options: options(s.URL), maxIdle: time.Minute, idle: time.NewTimer(time.Hour), sets: map[string]*data.Set{}}
		ctx, stop := context.WithCancelCause(t.Context())
		w.stop, w.evaluator = stop, toy(func(_ context.Context, _ *data.Set, job tune.Job) (tune.Outcome, error) {
			if job.Keep {
				deaths.Add(1)
				w.conn.Close()
				return tune.Outcome{}, errors.New("dead")
			}
			long.Add(1)
			time.Sleep(4 * patience)
			return tune.Outcome{Score: 1}, nil
		})
		conformance.Must(t, w.join(ctx))
		t.Cleanup(w.conn.Close)
		go w.fetch(ctx)
	}
	if o, err := c.Evaluate(t.Context(), rows(), tune.Job{}); err != nil || o.Score != 1 || long.Load() != 1 {
		t.Errorf("%+v, %v, run %d times", o, err, long.Load())
	}
	if o, err := c.Evaluate(t.Context(), rows(), tune.Job{Keep: true}); err != nil || !strings.Contains(o.Error, "workers died") || deaths.Load() != mostLosses {
		t.Errorf("%+v, %v, after %d deaths", o, err, deaths.Load())
	}
}

func TestAServerThatLosesEverythingIsGivenItAgain(t *testing.T) {
	serve := func(port int) *server.Server {
		s, err := server.NewServer(&server.Options{Host: "127.0.0.1", Port: port, JetStream: true, StoreDir: t.TempDir(), NoLog: true, NoSigs: true, Authorization: secret})
		conformance.Must(t, err)
		if s.Start(); !s.ReadyForConnections(time.Minute) {
			t.Fatal("no server")
		}
		t.Cleanup(s.Shutdown)
		return s
	}
	s := serve(-1)
	url, port := s.ClientURL(), s.Addr().(*net.TCPAddr).Port
	c, err := Coordinate(t.Context(), options(url), nil, "search")
	conformance.Must(t, err)
	var group errgroup.Group
	set := rows()
	for i := range 20 {
		group.Go(func() error {
			o, err := c.Evaluate(t.Context(), set, tune.Job{Rows: i})
			if err == nil && o.Score != float64(i+3) {
				err = fmt.Errorf("job %d got %g", i, o.Score)
			}
			return err
		})
	}
	for info, err := c.jobs.Info(t.Context()); err == nil && info.NumPending < 20; info, err = c.jobs.Info(t.Context()) {
		time.Sleep(time.Millisecond)
	}
	s.Shutdown()
	s.WaitForShutdown()
	hire(t, url, toy(nil))
	serve(port)
	conformance.Must(t, group.Wait())
	c.Close()
	if c, err = Coordinate(t.Context(), options(url), nil, "other"); err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	if left, _ := c.objects.List(t.Context()); len(left) > 0 {
		t.Errorf("%d objects are left on the server", len(left))
	}
}

// BenchmarkWorkers runs searches of 200 agents, whose trials sleep for a second, on 100 workers.
func BenchmarkWorkers(b *testing.B) {
	const workers, trials = 100, 1000
	s, c := start(b, "127.0.0.1:0", usualPatience)
	for range workers {
		hire(b, s.URL, toy(func(_ context.Context, _ *data.Set, job tune.Job) (tune.Outcome, error) {
			time.Sleep(time.Second)
			return tune.Outcome{Score: job.Train.Rate}, nil
		}))
	}
	time.Sleep(time.Second)
	jobs, err := journal.Open(b.TempDir() + "/jobs")
	conformance.Must(b, err)
	e, search := jobs.Remember(c), tune.Paper(models.RBM, 3, 2)
	search.Agents, search.Trials = 200, trials
	for b.Loop() {
		search.Train.Seed++
		found, err := tune.SearchOn(b.Context(), e, rows(), search, nil)
		if err != nil || len(found.Trials) != trials {
			b.Fatal(err)
		}
	}
	perTrial := b.Elapsed().Seconds() * workers / float64(b.N*trials)
	b.ReportMetric(100/perTrial, "%busy")
	b.ReportMetric(1000*(perTrial-1), "ms-overhead/trial")
}
