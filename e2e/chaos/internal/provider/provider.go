// Package provider is a payment provider with books of its own. It shares no code with the product, and knows no order.
package provider

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"sync"
	"time"
)

// It is down for so long after a crash, which ends one request in crashOneIn.
const (
	crashOneIn = 200
	downtime   = 200 * time.Millisecond
)

// The answers to a refund that is not sent.
var (
	ErrDown        = errors.New("the provider is down; the refund may have been sent")
	ErrChargedBack = errors.New("the buyer has taken all of the payment back")
)

// Charge is one buyer's payment.
type Charge struct {
	User             string
	Amount, Returned int64
	ChargedBack      bool
}

// Transfer is money that was sent back.
type Transfer struct {
	Ref, Charge string
	Amount      int64
}

// Books is all that the provider has done.
type Books struct {
	Charges   map[string]Charge   // by reference
	Transfers map[string]Transfer // by idempotency key
	// Complaints are the requests that a shop which follows the rule never makes.
	Complaints []string
	Crashes    int
}

// Provider is safe for concurrent use.
type Provider struct {
	mu     sync.Mutex
	books  Books
	random *rand.Rand
	upAt   time.Time
}

// New returns a provider with empty books.
func New(seed uint64) *Provider {
	return &Provider{books: Books{Charges: map[string]Charge{}, Transfers: map[string]Transfer{}}, random: rand.New(rand.NewPCG(seed, 0))}
}

// Charge takes a buyer's money, and returns the payment's reference.
func (p *Provider) Charge(user string, amount int64) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	ref := fmt.Sprint("ch_", len(p.books.Charges))
	p.books.Charges[ref] = Charge{User: user, Amount: amount}
	return ref
}

// ChargeBack gives the buyer all that is left of a payment, without asking the shop.
func (p *Provider) ChargeBack(ref string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	charge := p.books.Charges[ref]
	charge.Returned, charge.ChargedBack = charge.Amount, true
	p.books.Charges[ref] = charge
}

// Refund sends money back once for each key. It can crash before it has done so, or after.
func (p *Provider) Refund(key, ref string, amount int64) (transferRef string, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.crashes() {
		return "", ErrDown
	}
	transfer, sent := p.books.Transfers[key]
	switch charge := p.books.Charges[ref]; {
	case sent && (transfer.Charge != ref || transfer.Amount != amount):
		p.complain("key %s was for %+v, and has come again for %d of %s", key, transfer, amount, ref)
	case sent:
	case charge.ChargedBack:
		return "", ErrChargedBack
	case amount <= 0 || amount > charge.Amount-charge.Returned:
		p.complain("refund %s is of %d, for the charge %s %+v", key, amount, ref, charge)
	default:
		charge.Returned += amount
		transfer = Transfer{fmt.Sprint("re_", len(p.books.Transfers)), ref, amount}
		p.books.Charges[ref], p.books.Transfers[key] = charge, transfer
	}
	if p.crashes() {
		return "", ErrDown
	}
	return transfer.Ref, nil
}

func (p *Provider) crashes() bool {
	if time.Now().After(p.upAt) && p.random.IntN(crashOneIn) == 0 {
		p.upAt = time.Now().Add(downtime)
		p.books.Crashes++
	}
	return time.Now().Before(p.upAt)
}

func (p *Provider) complain(format string, args ...any) {
	p.books.Complaints = append(p.books.Complaints, fmt.Sprintf(format, args...))
}

// Books returns a copy.
func (p *Provider) Books() *Books {
	p.mu.Lock()
	defer p.mu.Unlock()
	books := p.books
	books.Charges, books.Transfers = maps.Clone(books.Charges), maps.Clone(books.Transfers)
	return &books
}

// Sent returns how many refunds have gone out.
func (p *Provider) Sent() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.books.Transfers)
}
