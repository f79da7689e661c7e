package input_test

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/alecthomas/kong"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
	"github.com/seckill/seckill/seckillctl/internal/input"
)

type flags struct {
	Count  int32
	ID     input.ID
	Price  input.Money
	At     *input.Time
	Window input.Duration
	State  input.Enum[voucherv1.VoucherState]
}

func parse(args ...string) (flags, error) {
	var parsed flags
	_, err := kong.Must(&parsed, input.Numbers()).Parse(args)
	return parsed, err
}

func TestValuesAsPeopleTypeThem(t *testing.T) {
	onSale := input.Enum[voucherv1.VoucherState]{Value: voucherv1.VoucherState_VOUCHER_STATE_ON_SALE}
	for typed, want := range map[string]flags{
		"--count 0100":                  {Count: 100},
		"--count -5":                    {Count: -5},
		"--count +5 ":                   {Count: 5},
		"--id '9223372036854775807":     {ID: 1<<63 - 1},
		"--price 999":                   {Price: 999},
		"--window 1d12h":                {Window: input.Duration(36 * time.Hour)},
		"--state on-sale":               {State: onSale},
		"--state On Sale":               {State: onSale},
		"--state VOUCHER_STATE_ON_SALE": {State: onSale},
	} {
		got, err := parse(strings.SplitN(typed, " ", 2)...)
		require.NoError(t, err, typed)
		assert.Equal(t, want, got, typed)
	}
}

func TestTimes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // Its clock stands at the start of 2000.
		for typed, want := range map[string]string{
			"now":                        "2000-01-01T00:00:00Z",
			"+10m":                       "2000-01-01T00:10:00Z",
			"-1d":                        "1999-12-31T00:00:00Z",
			"2030-11-11T20:00:00+08:00":  "2030-11-11T12:00:00Z",
			"2030-11-11 20:00+08:00":     "2030-11-11T12:00:00Z",
			" 2030-11-11t12:00:00.5z \n": "2030-11-11T12:00:00.5Z",
		} {
			got, err := parse("--at", typed)
			require.NoError(t, err, typed)
			assert.Equal(t, want, got.At.Proto().AsTime().Format(time.RFC3339Nano), typed)
		}
	})
}

func TestRefusalsNameTheCause(t *testing.T) {
	for typed, want := range map[string]string{
		"--count 1,000":            "plain digits",
		"--count 0x10":             "plain digits",
		"--count 3000000000":       "too large",
		"--count":                  "not a whole number",
		"--id 0":                   "ids are positive",
		"--id 1.2E+18":             "ids are positive",
		"--price 9.99":             "999 for 9.99",
		"--price -1":               "not an amount",
		"--at 2030-11-11 20:00:00": "no time zone; for this machine's zone write 2030-11-11T20:00:00",
		"--at 2030-11-11":          "no time zone",
		"--at 2030-02-30T20:00Z":   "not a time",
		"--at 10m":                 "+10m",
		"--at +10":                 "not a duration",
		"--at +999999d":            "not a duration",
		"--window 0s":              "no time at all",
		"--window -1s":             "not a duration",
		"--state unspecified":      "not-started, on-sale, sold-out, paused, ended",
	} {
		_, err := parse(strings.SplitN(typed, " ", 2)...)
		assert.ErrorContains(t, err, want, typed)
	}
}
