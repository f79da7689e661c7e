package page_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/page"
)

func TestOnlyAnIntactTokenOfTheSameListIsRead(t *testing.T) {
	token := page.Token[int64](42)
	cursor, err := page.Parse[int64](token)
	require.NoError(t, err)
	assert.EqualValues(t, 42, cursor)

	garbled := []string{token[1:], token + "A", "你好", page.Token([3]int64{42})}
	for i := range token {
		garbled = append(garbled, token[:i]+"z"+token[i+1:])
	}
	for _, bad := range garbled {
		_, err := page.Parse[int64](bad)
		assert.ErrorContains(t, err, "page_token", bad)
	}
}
