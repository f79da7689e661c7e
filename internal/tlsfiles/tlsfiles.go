// Package tlsfiles builds TLS settings from PEM files.
package tlsfiles

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
)

// Load returns settings that trust the authorities in caFile, as a client and
// as a server, and present the certificate in certFile. Either may be left out;
// with no file at all it returns nil, for plaintext. Each handshake presents the
// certificate that is in the files by then; the authorities are read once.
func Load(caFile, certFile, keyFile string) (*tls.Config, error) {
	if caFile+certFile+keyFile == "" {
		return nil, nil
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if caFile != "" {
		pem, err := os.ReadFile(caFile)
		if err != nil {
			return nil, err
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("%s holds no PEM certificate", caFile)
		}
		config.ClientCAs = config.RootCAs
	}
	if (certFile == "") != (keyFile == "") {
		return nil, errors.New("a certificate and its key must be given together")
	}
	if certFile != "" {
		pair, err := loadKeyPair(certFile, keyFile)
		if err != nil {
			return nil, err
		}
		config.GetCertificate, config.GetClientCertificate = pair.forServer, pair.forClient
	}
	return config, nil
}
