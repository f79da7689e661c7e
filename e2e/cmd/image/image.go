package main

import (
	"archive/tar"
	"bytes"
	"debug/buildinfo"
	"encoding/pem"
	"fmt"
	"io"
	"io/fs"
	"os"
	"testing/fstest"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"golang.org/x/crypto/x509roots/fallback/bundle"
)

// Kubernetes can check runAsNonRoot only against a numeric user.
const nonRootUser = "65532:65532"

// build returns an image that holds the binary and the CA certificates and
// nothing else. It records no time, so the same binary gives the same digest.
func build(binary, version string) (v1.Image, error) {
	architecture, err := architectureOf(binary)
	if err != nil {
		return nil, err
	}
	program, err := os.ReadFile(binary)
	if err != nil {
		return nil, err
	}
	layer, err := layerOf(fstest.MapFS{
		"seckill":                           {Data: program, Mode: 0o555},
		"etc/ssl/certs/ca-certificates.crt": {Data: certificates(), Mode: 0o444},
	})
	if err != nil {
		return nil, err
	}
	base, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS:           "linux",
		Architecture: architecture,
		RootFS:       v1.RootFS{Type: "layers"},
		Config: v1.Config{
			User:       nonRootUser,
			Entrypoint: []string{"/seckill"},
			Labels:     map[string]string{"org.opencontainers.image.version": version},
		},
	})
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(base, layer)
}

// architectureOf returns the binary's GOARCH, if it can run in an empty Linux image.
func architectureOf(binary string) (string, error) {
	info, err := buildinfo.ReadFile(binary)
	if err != nil {
		return "", err
	}
	settings := map[string]string{}
	for _, setting := range info.Settings {
		settings[setting.Key] = setting.Value
	}
	if settings["GOOS"] != "linux" || settings["CGO_ENABLED"] != "0" {
		return "", fmt.Errorf("%s cannot run in an empty image: build it with GOOS=linux CGO_ENABLED=0", binary)
	}
	return settings["GOARCH"], nil
}

func layerOf(files fs.FS) (v1.Layer, error) {
	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	if err := writer.AddFS(files); err != nil {
		return nil, err
	}
	if err := writer.Close(); err != nil {
		return nil, err
	}
	return tarball.LayerFromOpener(func() (io.ReadCloser, error) {
		return io.NopCloser(bytes.NewReader(archive.Bytes())), nil
	})
}

// certificates returns Mozilla's roots, so that an image does not inherit
// whatever the machine that built it happens to trust.
func certificates() []byte {
	var file []byte
	for root := range bundle.Roots() {
		// A PEM file cannot carry a root's constraint.
		if root.Constraint == nil {
			file = append(file, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate})...)
		}
	}
	return file
}
