// Package input reads command-line values as people type them.
package input

import (
	"fmt"
	"unicode/utf8"

	"github.com/alecthomas/kong"
)

// CheckEncoding refuses arguments that are not UTF-8. The parser would replace
// their bytes without a word, and two users' ids could become one.
func CheckEncoding(args []string) error {
	for _, arg := range args {
		if !utf8.ValidString(arg) {
			return fmt.Errorf("the argument %q is not UTF-8; set your terminal's encoding to UTF-8", arg)
		}
	}
	return nil
}

// nextValue takes the next argument. Unlike kong's own readers it accepts one
// that begins with a minus, such as -5 or -1h.
func nextValue(ctx *kong.DecodeContext) string {
	if token := ctx.Scan.Pop(); !token.IsEOL() {
		return token.String()
	}
	return ""
}
