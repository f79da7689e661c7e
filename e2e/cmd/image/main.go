// Command image packs a static binary as a container image, in a tarball that
// docker, podman, ctr, crane and kind can load. It needs no daemon and no registry.
package main

import (
	"fmt"

	"github.com/alecthomas/kong"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
)

type command struct {
	Binary  string `arg:"" type:"existingfile" help:"A Go program built for Linux with CGO_ENABLED=0."`
	Tag     string `required:"" help:"The image's name and tag."`
	Output  string `required:"" type:"path" help:"The tarball to write."`
	Version string `help:"The version to label the image with."`
}

func main() {
	ctx := kong.Parse(&command{}, kong.Description("Pack a static binary as a container image."))
	ctx.FatalIfErrorf(ctx.Run())
}

// Run writes the tarball.
func (c *command) Run() error {
	tag, err := name.NewTag(c.Tag)
	if err != nil {
		return fmt.Errorf("--tag: %w", err)
	}
	image, err := build(c.Binary, c.Version)
	if err != nil {
		return err
	}
	return tarball.WriteToFile(c.Output, tag, image)
}
