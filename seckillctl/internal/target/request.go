package target

import (
	"crypto/rand"
	"fmt"
	"strings"

	"github.com/seckill/seckill/internal/output"
)

// Request is embedded by a command that must not take effect twice.
type Request struct {
	RequestID string `placeholder:"ID" help:"Repeating the command with the same id does its work once. Generated if left out."`
}

// ID returns the request's id, generated on first use if none was given.
func (r *Request) ID() string {
	if r.RequestID == "" {
		r.RequestID = rand.Text()
	}
	return r.RequestID
}

// Advise adds to an undecided call's error how to repeat it safely. The repeat must also have any flags given here.
func (r *Request) Advise(err error, flags ...string) error {
	if !output.Undecided(err) {
		return err
	}
	flags = append([]string{fmt.Sprintf("--request-id=%q", r.RequestID)}, flags...)
	return fmt.Errorf("%w\nIt may have taken effect. To be sure, repeat it with %s", err, strings.Join(flags, " "))
}
