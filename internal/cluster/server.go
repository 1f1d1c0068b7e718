package cluster

import (
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"time"

	"github.com/nats-io/nats-server/v2/server"
)

// Server is an embedded NATS server. It keeps everything in memory.
type Server struct {
	// URL is where workers find it.
	URL string

	nats  *server.Server
	store string
}

// Listen starts a server that admits only those with the secret. Beyond loopback it requires TLS. JetStream
// wants a folder even so, which Close removes.
func Listen(address, secret, folder string) (*Server, error) {
	if secret == "" {
		return nil, errors.New("a server needs a secret")
	}
	// The server itself would only log why it cannot listen.
	probe, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("--listen %s: %w; give HOST:PORT, such as :4222", address, err)
	}
	bound := probe.Addr().(*net.TCPAddr)
	o := &server.Options{Host: bound.IP.String(), Port: bound.Port, Authorization: secret, JetStream: true, StoreDir: folder, NoLog: true, NoSigs: true, AuthTimeout: 30, TLSTimeout: 30}
	if err = probe.Close(); err == nil && !bound.IP.IsLoopback() {
		o.TLSConfig, err = serverTLS(secret)
	}
	host := o.Host
	if err == nil && bound.IP.IsUnspecified() {
		host, err = os.Hostname()
	}
	s := &Server{URL: "nats://" + net.JoinHostPort(host, strconv.Itoa(o.Port)), store: folder}
	if err == nil {
		s.nats, err = server.NewServer(o)
	}
	if err != nil {
		return nil, err
	}
	if s.nats.Start(); !s.nats.ReadyForConnections(10 * time.Second) {
		s.Close()
		return nil, fmt.Errorf("the server did not start on %s: check that the port is free, and that %s can be written", address, folder)
	}
	return s, nil
}

// Close stops the server.
func (s *Server) Close() {
	s.nats.Shutdown()
	s.nats.WaitForShutdown()
	_ = os.RemoveAll(s.store) // it holds only empty folders
}
