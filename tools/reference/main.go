// Command reference writes the pages of docs/reference that follow from the code: the RPCs
// from the .proto files, and the flags from each program's --help. Run it from the repository's root.
//
//	buf build -o - | go run ./tools/reference DIR
package main

import (
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

const openAPIFile = "gateway-svc/internal/generated/openapi.json"

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: buf build -o - | go run ./tools/reference DIR")
	}
	if err := generate(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func generate(dir string) error {
	descriptors, err := io.ReadAll(os.Stdin)
	if err != nil {
		return err
	}
	openAPI, err := os.ReadFile(openAPIFile)
	if err != nil {
		return err
	}
	rpcs, err := rpcPage(descriptors, openAPI)
	if err != nil {
		return err
	}
	programs, err := readPrograms("order-svc", "voucher-svc", "gateway-svc", "seckillctl")
	if err != nil {
		return err
	}
	for name, p := range map[string]*page{
		"rpcs.md": rpcs, "flags.md": flagPage(programs[:3]), "commands.md": commandPage(programs[3]),
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(p.String()), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// readPrograms builds the programs to ask them, since a main package cannot be imported.
func readPrograms(names ...string) ([]program, error) {
	bin, err := os.MkdirTemp("", "reference")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(bin)
	build := exec.Command("go", "build", "-trimpath", "-ldflags=-s -w", "-o", bin)
	for _, name := range names {
		build.Args = append(build.Args, "./"+name)
	}
	build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr // as `make build`, whose packages are cached
	if err := build.Run(); err != nil {
		return nil, fmt.Errorf("go build: %w", err)
	}
	programs := make([]program, len(names))
	for i, name := range names {
		programs[i], err = readProgram(name, func(words ...string) (string, error) {
			help := exec.Command(filepath.Join(bin, name), append(words, "--help")...)
			help.Env = []string{"COLUMNS=10000"} // no wrapping, and none of the caller's settings
			text, err := help.Output()
			if err != nil {
				return "", fmt.Errorf("%s %s --help: %w", name, strings.Join(words, " "), err)
			}
			return string(text), nil
		})
		if err != nil {
			return nil, err
		}
	}
	return programs, nil
}
