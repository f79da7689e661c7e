package grid

import (
	"bytes"
	"errors"
	"fmt"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Encoding is that of a file without a byte order mark. The zero value is UTF-8.
type Encoding struct{ named encoding.Encoding }

// UnmarshalText implements encoding.TextUnmarshaler.
func (e *Encoding) UnmarshalText(name []byte) (err error) {
	if e.named, err = htmlindex.Get(string(name)); err != nil {
		return fmt.Errorf("%q is not an encoding such as windows-1252, gbk, shift_jis or utf-16le", name)
	}
	return nil
}

func (e Encoding) decode(content []byte) (string, error) {
	if e.named == nil || e.named == unicode.UTF8 {
		e.named = encoding.Nop // UTF-8's decoder would replace bad bytes without a word.
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(e.named.NewDecoder()), content)
	if err != nil || !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0 {
		return "", errors.New(
			"it is not UTF-8 text; save it as CSV UTF-8, or give its --encoding, such as windows-1252, gbk or utf-16le")
	}
	return string(text), nil
}
