// Package cluster spreads jobs over machines through NATS JetStream: a work queue holds the jobs, a key-value
// bucket their outcomes, and an object store the data and the models, under their hashes.
//
// The coordinator's journal is the only record that matters. Whatever a server loses, it is given again.
package cluster

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/harmonium/harmonium/models/tune"
)

const (
	jobStream, jobSubjects, workerGroup = "harmonium-jobs", "harmonium.jobs.", "workers"
	outcomeBucket, objectBucket         = "harmonium-outcomes", "harmonium-objects"

	// lifetime is how long a server keeps what a coordinator that was killed has left behind.
	lifetime = 7 * 24 * time.Hour
	// retryWait is the pause after a failure that may pass.
	retryWait = 250 * time.Millisecond
	// usualPatience is how long a worker may be silent before its job goes to another.
	usualPatience = 10 * time.Second
)

// Options says how to reach the queue.
type Options struct {
	URL    string // several are separated by commas
	Secret string
	// Plaintext allows a server beyond loopback that has no TLS.
	Plaintext bool
	// Version must be the same for a coordinator and its workers, or their results could differ.
	Version string
	// Note tells the user something. It may be called from any goroutine.
	Note func(format string, args ...any)
}

// order is a job as it travels.
type order struct {
	Version string   `json:"version"`
	Data    string   `json:"data"` // the name of an object
	Job     tune.Job `json:"job"`
}

// receipt is an outcome as it travels, with its model in the object store.
type receipt struct {
	tune.Outcome
	Object string `json:"object,omitempty"`
}

// queue is the three stores.
type queue struct {
	jobs     jetstream.Consumer
	outcomes jetstream.KeyValue
	objects  jetstream.ObjectStore
}

// named gives content its name within a search.
func named(search string, content []byte) string {
	sum := sha256.Sum256(content)
	return search + "." + hex.EncodeToString(sum[:])
}

func isLoopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }

// connect returns a connection that is made again, for ever, whenever it is lost.
func (o Options) connect(settings ...nats.Option) (*nats.Conn, jetstream.JetStream, error) {
	settings = append(settings,
		nats.Name("harmonium"), nats.MaxReconnects(-1), nats.ReconnectWait(retryWait), nats.ReconnectJitter(retryWait, retryWait),
		nats.PingInterval(usualPatience), nats.Timeout(usualPatience), nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}))
	var hosts []string
	for address := range strings.SplitSeq(o.URL, ",") {
		if address = strings.TrimSpace(address); !strings.Contains(address, "://") {
			address = "nats://" + address
		}
		u, err := url.Parse(address)
		if err != nil || u.Hostname() == "" { // the error could show a password
			return nil, nil, errors.New("--nats is not a URL such as nats://HOST:4222")
		}
		if hosts = append(hosts, u.Hostname()); u.User == nil && o.Secret != "" {
			settings = append(settings, nats.Token(o.Secret))
		}
	}
	beyond := slices.ContainsFunc(hosts, func(host string) bool { return !isLoopback(host) })
	conn, err := nats.Connect(o.URL, append(settings, nats.Secure(clientTLS(o.Secret, hosts)))...)
	if errors.Is(err, nats.ErrSecureConnWanted) && (!beyond || o.Plaintext) {
		// In the open, the secret goes to no other host than was named.
		conn, err = nats.Connect(o.URL, append(settings, nats.IgnoreDiscoveredServers())...)
	}
	if err != nil {
		return nil, nil, explain(err)
	}
	js, err := jetstream.New(conn)
	return conn, js, err
}

func explain(err error) error {
	switch {
	case errors.Is(err, nats.ErrAuthorization):
		return errors.New("the server refused the secret: give the search's own, in $HARMONIUM_TOKEN or with --token-file")
	case errors.Is(err, nats.ErrSecureConnWanted):
		return errors.New("the server has no TLS, so the secret and the data would travel in the open: give it a certificate, or allow that with --plaintext")
	}
	return fmt.Errorf("cannot join the NATS server: %w", err)
}

// pause waits a moment, and reports whether ctx still goes on.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err() == nil
}
