package server

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestAConnectionInUseIsNotClogged(t *testing.T) {
	c := &connection{accepted: time.Now().Add(-time.Hour)}
	c.dropped.Store(2)
	c.streams.Store(2)
	assert.False(t, c.clogged(), "half of its streams are read")

	c.streams.Store(1)
	assert.True(t, c.clogged())

	c.calls.Add(1)
	assert.False(t, c.clogged(), "a call is in progress")

	c.endCall(c.accepted.Add(time.Minute))
	assert.Equal(t, time.Minute, c.idle(c.accepted.Add(2*time.Minute)))
}
