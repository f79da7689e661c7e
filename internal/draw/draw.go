// Package draw is the arithmetic of a draw, which voucher-svc does and anyone can repeat.
package draw

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"

	"github.com/seckill/seckill/internal/variant"
)

// MaxEntrants bounds a draw, which is ranked in memory.
const MaxEntrants = 5_000_000

// NewSeed returns 32 random bytes as lower-case hex.
func NewSeed() string {
	var seed [32]byte
	_, _ = rand.Read(seed[:]) // it never fails
	return hex.EncodeToString(seed[:])
}

// Commitment binds to a seed without showing it.
func Commitment(seed string) string {
	sum := sha256.Sum256([]byte(seed))
	return hex.EncodeToString(sum[:])
}

// Facts decide a draw.
type Facts struct {
	VoucherID         int64
	VariantID         variant.ID
	Seed, PublicValue string
	Entrants          int64
}

// Hash is what a ticket ranks by, lowest first.
type Hash [sha256.Size]byte

// Hasher returns a function that gives each ticket's hash. It is not for concurrent use.
func (f Facts) Hasher() func(ticket int32) Hash {
	text := fmt.Appendf(nil, "seckill-draw-v1\n%d", f.VoucherID)
	if f.VariantID != 0 {
		text = fmt.Appendf(nil, "seckill-draw-v2\n%d\n%d", f.VoucherID, f.VariantID)
	}
	text = slices.Grow(fmt.Appendf(text, "\n%s\n%s\n", f.Seed, f.PublicValue), 10)
	return func(ticket int32) Hash { return sha256.Sum256(strconv.AppendInt(text, int64(ticket), 10)) }
}

// Order returns the tickets, best first.
func (f Facts) Order() []int32 {
	// A key is the hash's first 32 bits and then the ticket. The few ties are hashed again.
	hash, keys := f.Hasher(), make([]uint64, f.Entrants)
	for i := range keys {
		sum := hash(int32(i + 1))
		keys[i] = uint64(binary.BigEndian.Uint32(sum[:]))<<32 | uint64(i+1)
	}
	slices.SortFunc(keys, func(a, b uint64) int {
		if a>>32 != b>>32 {
			return cmp.Compare(a, b)
		}
		first, second := hash(int32(a)), hash(int32(b))
		return bytes.Compare(first[:], second[:])
	})
	tickets := make([]int32, len(keys))
	for i, key := range keys {
		tickets[i] = int32(key)
	}
	return tickets
}
