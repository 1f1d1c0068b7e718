package cluster

import (
	"crypto/ed25519"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"sync"
	"time"
)

// The embedded server's key is derived from the secret. A worker thus knows the right server before it sends
// the secret, and nobody has to make or hand out certificates.

// guessCost is the rounds of hashing that each guess at a weak secret takes.
const guessCost = 600_000

func serverKey(secret string) (ed25519.PrivateKey, error) {
	seed, err := pbkdf2.Key(sha256.New, secret, []byte("harmonium server key"), guessCost, ed25519.SeedSize)
	if err != nil {
		return nil, err
	}
	return ed25519.NewKeyFromSeed(seed), nil
}

func serverTLS(secret string) (*tls.Config, error) {
	key, err := serverKey(secret)
	if err != nil {
		return nil, err
	}
	blank := &x509.Certificate{NotAfter: time.Now().AddDate(100, 0, 0)}
	certificate, err := x509.CreateCertificate(rand.Reader, blank, blank, key.Public(), key)
	return &tls.Config{MinVersion: tls.VersionTLS13, Certificates: []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: key}}}, err
}

// clientTLS accepts the key of the secret, and otherwise a certificate that the system trusts for the host.
func clientTLS(secret string, hosts []string) *tls.Config {
	own := sync.OnceValues(func() (ed25519.PrivateKey, error) { return serverKey(secret) })
	return &tls.Config{
		MinVersion:         tls.VersionTLS12,
		InsecureSkipVerify: true, // VerifyConnection takes its place
		VerifyConnection: func(state tls.ConnectionState) (err error) {
			leaf, chain := state.PeerCertificates[0], x509.NewCertPool()
			if key, err := own(); err == nil && secret != "" && key.Public().(ed25519.PublicKey).Equal(leaf.PublicKey) {
				return nil
			}
			for _, c := range state.PeerCertificates[1:] {
				chain.AddCert(c)
			}
			for _, host := range hosts {
				if _, err = leaf.Verify(x509.VerifyOptions{DNSName: host, Intermediates: chain}); err == nil {
					return nil
				}
			}
			return fmt.Errorf("the server does not have this secret, nor a certificate that is trusted (%w): check $HARMONIUM_TOKEN or --token-file", err)
		},
	}
}
