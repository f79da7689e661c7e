package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestWaitlistAndDrawCommands(t *testing.T) {
	t.Parallel()
	op, _ := deploy(t)
	id := op.json("voucher create --title Sneakers --price 500 --begin now --end +1h --stock 1 --admission draw "+
		"--offer-window 2h --waitlist-limit 9 --draw-source", "The dice").id()
	for _, user := range []string{"ann", "bob", "cy"} {
		assert.Regexp(t, `State +WAITING`, op.run("waitlist join --voucher "+id+" --user", user))
	}
	assert.Regexp(t, `(?s)1 of 1 \(1 kept for the queue\).*Waiting +3`, op.run("voucher get", id))
	assert.Regexp(t, `State +LEFT`, op.run("waitlist remove --user ann --voucher", id))
	assert.NotContains(t, op.run("waitlist list --waiting --voucher", id), "ann")
	assert.Regexp(t, `(?s)The dice.*nothing was changed`, op.fail("draw hold --public-value 6", id))
	assert.NotContains(t, op.run("draw get", id), "Seed")
	assert.Regexp(t, `Seed +[0-9a-f]{64}`, op.run("draw hold --yes --public-value 6", id))
	assert.Equal(t, "2", op.json("waitlist get --user bob --voucher", id)["ticket"])
}

func TestVerifyingADrawNeedsNoServer(t *testing.T) {
	t.Parallel()
	op := operator{t, t.TempDir()}
	verify := func(seed string) string {
		return fmt.Sprintf("draw verify --voucher 7 --entrants 3 --seed %s --commitment "+
			"8414cd6b08e92be7f34132d9f8fabaa0cf0f072bab807b434e7ff02efc918a1e", strings.Repeat(seed, 32))
	}
	assert.Contains(t, op.run(verify("5E"), "--public-value", "4 8 15", "--ticket", "1"), "Ticket 1 has rank 3 of 3.")
	assert.Contains(t, op.fail(verify("5f")), "does NOT match")
	assert.Contains(t, op.fail(verify("5")), "64 hex digits")
	assert.Contains(t, op.fail(verify("5e"), "--ticket", "4"), "was not in the draw")
}

func TestRushRehearsesADraw(t *testing.T) {
	t.Parallel()
	op, _ := deploy(t)
	report := op.json("rush --draw 2s --stock 20 --users 200 --callers 64 --retry --fail-on-error")
	assert.Equal(t, true, report["promises_kept"])
	assert.Subset(t, report["replies"], map[string]any{"stored_orders": 20.0})
}
