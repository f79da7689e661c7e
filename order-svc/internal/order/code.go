package order

import (
	"crypto/rand"
	"strings"

	"golang.org/x/text/width"

	"github.com/seckill/seckill/internal/check"
	"github.com/seckill/seckill/pkg/reason"
)

// A redeem code is 60 random bits in Crockford's base 32, which leaves out the
// letters that are mistaken for digits.
const (
	codeAlphabet = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
	codeLength   = 12
)

// NewRedeemCode draws a code.
func NewRedeemCode() string {
	code := make([]byte, codeLength)
	rand.Read(code)
	for i, random := range code {
		code[i] = codeAlphabet[int(random)%len(codeAlphabet)]
	}
	return inGroups(string(code))
}

// ParseRedeemCode returns the stored form of a code as someone typed it. Only
// Latin letters and digits count: in place of a dash, keyboards and input
// methods give all manner of things, letters such as ー and ß among them.
func ParseRedeemCode(typed string) (string, error) {
	if err := check.Key("redeem_code", typed); err != nil {
		return "", err
	}
	code := strings.Map(func(r rune) rune {
		switch {
		case r == 'O':
			return '0'
		case r == 'I' || r == 'L':
			return '1'
		case '0' <= r && r <= '9' || 'A' <= r && r <= 'Z':
			return r
		}
		return -1
	}, strings.ToUpper(width.Fold.String(typed)))
	switch {
	case len(code) != codeLength:
		return "", reason.Invalid("redeem_code",
			"must have %d Latin letters and digits, as 7KQM-2XHD-9RTW does, not %d", codeLength, len(code))
	case strings.Contains(code, "U"):
		return "", reason.Invalid("redeem_code", "never has a U; it may be a V")
	}
	return inGroups(code), nil
}

func inGroups(code string) string { return code[:4] + "-" + code[4:8] + "-" + code[8:] }
