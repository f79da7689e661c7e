package catalog

import (
	"cmp"
	"fmt"

	"google.golang.org/protobuf/proto"

	"github.com/seckill/seckill/internal/wire"
	"github.com/seckill/seckill/seckillctl/internal/cell"
	"github.com/seckill/seckill/seckillctl/internal/grid"
)

// planner works out what rows ask for. It calls no service.
type planner struct {
	stored   stored
	places   layout
	notation cell.Notation
	// claimed has the row that names each voucher.
	claimed map[identity]int
}

// identity is one way to name a voucher: only one of its fields is set.
type identity struct {
	id  int64
	ref string
}

func (p planner) plan(row grid.Row) *entry {
	e := &entry{row: row, places: p.places}
	named := &voucher{}
	p.read(e, named, refColumn, idColumn)
	if len(e.mistakes) > 0 {
		return e
	}
	if e.before = p.match(e, named.GetId(), named.GetExternalRef()); e.before == nil {
		return e
	}
	e.wanted = proto.CloneOf(e.before)
	if e.isNew() {
		e.wanted.Currency = p.notation.Currency
	}
	p.read(e, e.wanted, columns...)
	e.wanted.Id = e.before.GetId()
	return e
}

func (p planner) read(e *entry, into *voucher, wanted ...*column) {
	for _, c := range wanted {
		switch content, present := e.cell(c); {
		case !content.Empty():
			if err := c.parse(into, content, p.notation); err != nil {
				e.fault(c, err.Error())
			}
		case c.whenEmpty == clears && present:
			c.copy(into, &voucher{})
		case c.whenEmpty == required && e.isNew():
			e.fault(c, "is required for a new voucher")
		}
	}
}

// match returns the voucher that a row names, an empty one if it is new, or nil after a mistake.
func (p planner) match(e *entry, id int64, ref string) *voucher {
	sharing, byID := p.stored.byRef[ref], p.stored.byID[id]
	switch {
	case id == 0 && ref == "":
		e.fault(refColumn, "is required: it is how the next import finds this voucher")
	case id == 0 && len(sharing) > 1:
		e.fault(refColumn, fmt.Sprintf("%q belongs to the vouchers %v; give each its own, or add a voucher_id", ref, ids(sharing)))
	case id == 0 && len(sharing) == 1:
		p.claim(e, refColumn, identity{id: sharing[0].GetId()})
		return sharing[0]
	case id == 0:
		p.claim(e, refColumn, identity{ref: ref})
		return &voucher{}
	case byID == nil:
		e.fault(idColumn, fmt.Sprintf("there is no voucher %d; for a new one, empty this cell and give an external_ref", id))
	case cmp.Or(ref, byID.GetExternalRef()) == byID.GetExternalRef():
		p.claim(e, idColumn, identity{id: id})
		return byID
	case len(sharing) > 0:
		e.fault(refColumn, fmt.Sprintf("%q belongs to voucher %d, not %d", ref, sharing[0].GetId(), id))
	default: // The row gives its voucher a new ref.
		p.claim(e, idColumn, identity{id: id})
		p.claim(e, refColumn, identity{ref: ref})
		return byID
	}
	return nil
}

func (p planner) claim(e *entry, c *column, who identity) {
	if earlier, taken := p.claimed[who]; taken {
		content, _ := e.cell(c)
		e.fault(c, fmt.Sprintf("%v names the same voucher as row %d", content, earlier))
		return
	}
	p.claimed[who] = e.row.Number
}

func ids(vouchers []*voucher) []int64 { return wire.Each(vouchers, (*voucher).GetId) }
