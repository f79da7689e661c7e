package lab

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestFailedCallsProveNoLoss(t *testing.T) {
	assert.Regexp(t, "^INCONCLUSIVE: .*; 3 calls failed$", row{Lost: 2, FailedCalls: 3}.judge())
	assert.Regexp(t, "^INCONCLUSIVE", row{Unsold: 3, FailedCalls: 3}.judge())
	assert.Regexp(t, "^BROKEN: loses stock", row{Lost: 4, FailedCalls: 3}.judge())
	assert.Regexp(t, "^BROKEN: loses stock", row{Lost: 1, FailedCalls: 1, Staging: "a crash"}.judge())
	assert.Regexp(t, "^BROKEN: duplicates;", row{Duplicates: 1, Lost: 2, FailedCalls: 3}.judge())
}
