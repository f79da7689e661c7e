package process

import (
	"io"
	"os"
	"strings"
)

const (
	tailBytes = 8 << 10
	tailLines = 40 // mariadb-install-db follows its error with about 30 lines of advice
)

// tail returns the last lines of a log, indented, from offset start at the earliest.
func tail(path string, start int64) string {
	log, err := os.Open(path)
	if err != nil {
		return err.Error()
	}
	defer log.Close()
	info, err := log.Stat()
	if err != nil {
		return err.Error()
	}
	text, err := io.ReadAll(io.NewSectionReader(log, max(start, info.Size()-tailBytes), tailBytes))
	if err != nil {
		return err.Error()
	}
	lines := strings.Split(strings.TrimSpace(string(text)), "\n")
	return "    " + strings.Join(lines[max(0, len(lines)-tailLines):], "\n    ")
}
