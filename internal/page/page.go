// Package page reads and writes the page_size and page_token of list calls, and follows a list through its pages.
package page

import (
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"hash/crc32"

	"github.com/seckill/seckill/pkg/reason"
)

const defaultSize = 50

// MaxSize is the most items that a page holds.
const MaxSize = 1000

// Size returns how many items a page holds.
func Size(requested int32) (int, error) {
	if requested < 0 {
		return 0, reason.Invalid("page_size", "must not be negative")
	}
	return min(cmp.Or(int(requested), defaultSize), MaxSize), nil
}

// Token encodes a cursor, which must be a fixed-size value such as a struct of integers.
// A checksum follows it, so that a garbled token is refused and does not skip rows.
func Token[Cursor any](cursor Cursor) string {
	raw, err := binary.Append(nil, binary.BigEndian, cursor)
	if err != nil {
		panic(err)
	}
	return base64.RawURLEncoding.EncodeToString(binary.BigEndian.AppendUint32(raw, crc32.ChecksumIEEE(raw)))
}

// Parse decodes a token. The empty token is the zero cursor.
func Parse[Cursor any](token string) (Cursor, error) {
	cursor, valid := Decode[Cursor](token)
	if !valid && token != "" {
		return cursor, reason.Invalid("page_token", "is not a next_page_token of this list")
	}
	return cursor, nil
}

// Decode is the reverse of Token.
func Decode[Cursor any](token string) (cursor Cursor, valid bool) {
	raw, err := base64.RawURLEncoding.DecodeString(token)
	if err == nil {
		_, err = binary.Decode(raw, binary.BigEndian, &cursor)
	}
	return cursor, err == nil && Token(cursor) == token
}
