package main

import (
	"archive/tar"
	"crypto/x509"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTarballHoldsTheBinaryAndCertificates(t *testing.T) {
	binary := compile(t, "GOOS=linux", "CGO_ENABLED=0")
	pack := command{Binary: binary, Tag: "seckill-pause:local", Output: filepath.Join(t.TempDir(), "pause.tar")}
	require.NoError(t, pack.Run())

	image, err := tarball.ImageFromPath(pack.Output, nil)
	require.NoError(t, err)
	config, err := image.ConfigFile()
	require.NoError(t, err)
	assert.Equal(t, "65532:65532", config.Config.User)
	assert.Equal(t, runtime.GOARCH, config.Architecture)

	program, err := os.ReadFile(binary)
	require.NoError(t, err)
	files := filesOf(t, image)
	assert.Len(t, files, 2)
	assert.Equal(t, program, files[config.Config.Entrypoint[0]])
	assert.True(t, x509.NewCertPool().AppendCertsFromPEM(files["/etc/ssl/certs/ca-certificates.crt"]))
}

func TestBinaryThatMayNeedLibcIsRefused(t *testing.T) {
	_, err := build(compile(t, "CGO_ENABLED=1"), "")
	require.ErrorContains(t, err, "build it with GOOS=linux CGO_ENABLED=0")
}

func compile(t *testing.T, env ...string) string {
	t.Helper()
	binary := filepath.Join(t.TempDir(), "pause")
	cmd := exec.Command("go", "build", "-trimpath", "-o", binary, "../pause")
	cmd.Env = append(os.Environ(), env...)
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", output)
	return binary
}

func filesOf(t *testing.T, image v1.Image) map[string][]byte {
	t.Helper()
	flattened := mutate.Extract(image)
	defer flattened.Close()
	archive := tar.NewReader(flattened)
	files := map[string][]byte{}
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return files
		}
		require.NoError(t, err)
		if header.Typeflag == tar.TypeReg {
			files["/"+header.Name], err = io.ReadAll(archive)
			require.NoError(t, err)
		}
	}
}
