package tlsfiles

import (
	"crypto/tls"
	"log/slog"
	"os"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// keyPair is a certificate and its key, read again when their files change.
type keyPair struct {
	certFile, keyFile string
	warnings          rate.Sometimes

	mu          sync.Mutex
	certificate *tls.Certificate
	loaded      [2]version
}

// version tells one content of a file from the next.
type version struct{ modified, size int64 }

func versionOf(file string) version {
	info, err := os.Stat(file)
	if err != nil || !info.Mode().IsRegular() { // a pipe can be read only once
		return version{}
	}
	return version{info.ModTime().UnixNano(), info.Size()}
}

func loadKeyPair(certFile, keyFile string) (*keyPair, error) {
	p := &keyPair{certFile: certFile, keyFile: keyFile, warnings: rate.Sometimes{Interval: time.Minute}}
	return p, p.refresh()
}

func (p *keyPair) refresh() error {
	found := [2]version{versionOf(p.certFile), versionOf(p.keyFile)}
	if p.certificate != nil && found == p.loaded {
		return nil
	}
	certificate, err := tls.LoadX509KeyPair(p.certFile, p.keyFile)
	if err != nil {
		return err
	}
	p.certificate, p.loaded = &certificate, found
	return nil
}

// current keeps to the last good pair, since a renewal writes one file before the other.
func (p *keyPair) current() *tls.Certificate {
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := p.refresh(); err != nil {
		p.warnings.Do(func() {
			slog.Warn("the changed certificate cannot be loaded, so the previous one stays in use",
				"file", p.certFile, "error", err)
		})
	}
	return p.certificate
}

func (p *keyPair) forServer(*tls.ClientHelloInfo) (*tls.Certificate, error) { return p.current(), nil }

// forClient presents nothing to a server that asks for another authority's certificate, as crypto/tls does.
func (p *keyPair) forClient(request *tls.CertificateRequestInfo) (*tls.Certificate, error) {
	if certificate := p.current(); request.SupportsCertificate(certificate) == nil {
		return certificate, nil
	}
	return new(tls.Certificate), nil
}
