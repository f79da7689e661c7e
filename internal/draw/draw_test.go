package draw

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// The example of docs/guides/fair-sales.md, computed with sha256sum.
func TestTheWorkedExample(t *testing.T) {
	facts := Facts{VoucherID: 7, Seed: strings.Repeat("5e", 32), PublicValue: "4 8 15", Entrants: 3}
	assert.Equal(t, "8414cd6b08e92be7f34132d9f8fabaa0cf0f072bab807b434e7ff02efc918a1e", Commitment(facts.Seed))
	assert.Equal(t, "c50ef2597c5c72b3a44f6e61ba2d7c8d57ff62d6d8d16343065c69fec8dc712d", fmt.Sprintf("%x", facts.Hasher()(1)))
	assert.Equal(t, []int32{3, 2, 1}, facts.Order())
}

// So many tickets have some hashes that begin alike.
func TestTicketsRankByTheirWholeHashes(t *testing.T) {
	facts := Facts{VoucherID: 1, Seed: Commitment("seed"), Entrants: 300_000}
	hash, ties := facts.Hasher(), 0
	var previous Hash
	for _, ticket := range facts.Order() {
		next := hash(ticket)
		if bytes.Compare(previous[:], next[:]) >= 0 {
			assert.FailNow(t, "out of order", "ticket %d", ticket)
		}
		if bytes.Equal(previous[:4], next[:4]) {
			ties++
		}
		previous = next
	}
	assert.Greater(t, ties, 5)
}

func TestATicketsNumberDoesNotAffectItsChance(t *testing.T) {
	const tickets, draws = 12, 12_000
	// A fair draw exceeds this chi-squared, with 121 degrees of freedom, once in a thousand.
	const critical = 174.8
	var counts [tickets][tickets]float64
	for i := range draws {
		for place, ticket := range (Facts{VoucherID: 1, Seed: Commitment(fmt.Sprint(i)), Entrants: tickets}).Order() {
			counts[ticket-1][place]++
		}
	}
	chiSquared := 0.0
	for _, places := range counts {
		for _, count := range places {
			chiSquared += (count - draws/tickets) * (count - draws/tickets) / (draws / tickets)
		}
	}
	assert.Less(t, chiSquared*(tickets-1)/tickets, critical)
}
