package drand_test

import (
	"encoding/hex"
	"strings"
	"testing"
	"time"

	"github.com/cloudflare/circl/ecc/bls12381"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/drand"
	"github.com/seckill/seckill/internal/drand/drandtest"
)

func TestARealRoundFitsThePinnedKeyAndNothingElseDoes(t *testing.T) {
	signature, err := drandtest.Round.Verify(" " + strings.ToUpper(drandtest.Signature) + "\n")
	require.NoError(t, err)
	assert.Equal(t, drandtest.Randomness, signature.Randomness())

	_, err = (drandtest.Round + 1).Verify(drandtest.Signature)
	assert.ErrorContains(t, err, "not that of round 43")
	_, err = drandtest.Round.Verify(hex.EncodeToString(bls12381.G1Generator().BytesCompressed()))
	assert.ErrorContains(t, err, "forged")

	short, err := hex.DecodeString(drandtest.Signature)
	require.NoError(t, err)
	var point bls12381.G1
	require.NoError(t, point.SetBytes(short))
	for _, other := range []string{hex.EncodeToString(point.Bytes()), drandtest.Randomness, "", "0x" + drandtest.Signature[2:]} {
		_, err = drandtest.Round.Verify(other)
		assert.ErrorContains(t, err, "96 hex digits")
	}
}

func TestADrawGetsTheFirstRoundThatIsDueAMarginAfterItsClose(t *testing.T) {
	assert.Equal(t, "2023-08-23T15:11:30Z", drandtest.Round.Due().Format(time.RFC3339))
	last := drandtest.Round.Due().Add(-30 * time.Second)
	for closeTime, want := range map[time.Time]drand.Round{
		last: 42, last.Add(time.Microsecond): 43, last.Add(time.Microsecond - 3*time.Second): 42, last.Add(-3 * time.Second): 41,
		time.Unix(0, 0): 1,
	} {
		assert.Equal(t, want, drand.RoundFor(closeTime), closeTime)
	}
}
