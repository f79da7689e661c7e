package order

import (
	"crypto/rand"
	"strings"
	"unicode"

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

func newRedeemCode() string {
	code := make([]byte, codeLength)
	rand.Read(code)
	for i, random := range code {
		code[i] = codeAlphabet[int(random)%len(codeAlphabet)]
	}
	return inGroups(string(code))
}

// ParseRedeemCode returns the stored form of a code as someone typed it.
func ParseRedeemCode(typed string) (string, error) {
	if err := check.Key("redeem_code", typed); err != nil {
		return "", err
	}
	code := strings.Map(func(r rune) rune {
		switch {
		case unicode.In(r, unicode.White_Space, unicode.Dash, unicode.Cf):
			return -1
		case r == 'O':
			return '0'
		case r == 'I' || r == 'L':
			return '1'
		}
		return r
	}, strings.ToUpper(width.Fold.String(typed)))
	if len(code) != codeLength || strings.Trim(code, codeAlphabet) != "" {
		return "", reason.Invalid("redeem_code", "must be %d letters and digits, such as 7KQM-2XHD-9RTW", codeLength)
	}
	return inGroups(code), nil
}

func inGroups(code string) string { return code[:4] + "-" + code[4:8] + "-" + code[8:] }
