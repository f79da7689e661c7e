package input

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
)

// Confirmation is embedded by a command that cannot be undone.
type Confirmation struct {
	Yes bool `short:"y" help:"Do not ask first."`
}

// Confirm asks on standard error, and returns nil only for a yes.
func (c Confirmation) Confirm(ctx context.Context, question string) error {
	if c.Yes {
		return nil
	}
	fmt.Fprintf(os.Stderr, "%s This cannot be undone. [y/N] ", question)
	answers := make(chan string, 1)
	go func() { // Ctrl-C does not end a read
		line, _ := bufio.NewReader(os.Stdin).ReadString('\n')
		answers <- line
	}()
	select {
	case <-ctx.Done():
	case answer := <-answers:
		if slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(answer))) {
			return nil
		}
	}
	return errors.New("nothing was changed; a script must give --yes")
}
