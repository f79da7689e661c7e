package heartbeat

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestASlowReadingIsNotSkew(t *testing.T) {
	now := time.Now()
	assert.NoError(t, checkClocks(now, now.Add(time.Minute), time.Minute))
	assert.NoError(t, checkClocks(now, now.Add(-maxSkew), 0))
	assert.ErrorContains(t, checkClocks(now, now.Add(time.Minute), 57*time.Second), "3s behind")
	assert.ErrorContains(t, checkClocks(now, now.Add(-3*time.Second), time.Minute), "3s ahead of")
}
