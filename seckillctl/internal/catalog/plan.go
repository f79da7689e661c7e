package catalog

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/seckill/seckill/internal/xslices"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
	"github.com/seckill/seckill/seckillctl/internal/cell"
	"github.com/seckill/seckill/seckillctl/internal/grid"
)

// planner works out what rows ask for. It calls no service.
type planner struct {
	stored   stored
	heading  grid.Row
	places   layout
	notation cell.Notation
	// claimed has the first row that names each voucher.
	claimed map[identity]*entry
}

// identity is one way to name a voucher: by its id, or by its ref within its shop.
type identity struct {
	id   int64
	shop int64
	ref  string
}

func refOf(v *voucher) identity { return identity{shop: v.GetShopId(), ref: v.GetExternalRef()} }

// plan returns an entry for each voucher, and for each row that names none.
func plan(table grid.Table, places layout, existing stored, notation cell.Notation) []*entry {
	notation.MarksInUse = marksInUse(table.Rows, places)
	p := planner{existing, table.Heading, places, notation, map[identity]*entry{}}
	var entries []*entry
	for _, row := range table.Rows {
		e := &entry{row: row, places: places, variantRows: map[int]grid.Row{}}
		if p.match(e); e.first != nil {
			p.join(e.first, e)
			continue
		}
		if e.before != nil {
			p.plan(e)
		}
		entries = append(entries, e)
	}
	for _, e := range entries {
		p.addUp(e)
	}
	requireShops(entries)
	return entries
}

// marksInUse tells that 25.000 beside a price of 19.99 may well be 25.
func marksInUse(rows []grid.Row, places layout) (marks string) {
	for _, c := range amountColumns {
		index, present := places[c]
		for i := 0; present && i < len(rows); i++ {
			if mark := cell.DecimalMarkIn(rows[i].Cell(index)); !strings.Contains(marks, mark) {
				marks += mark
			}
		}
	}
	return marks
}

// requireShops refuses a row that names no shop for a ref which another row gives to one.
// The next import could not match it.
func requireShops(entries []*entry) {
	shopsOf := map[string][]int64{}
	for _, e := range entries {
		if who := refOf(e.wanted); who.ref != "" && !slices.Contains(shopsOf[who.ref], who.shop) {
			shopsOf[who.ref] = append(shopsOf[who.ref], who.shop)
		}
	}
	for _, e := range entries {
		if ref := e.wanted.GetExternalRef(); len(shopsOf[ref]) > 1 && !e.gives(shopColumn) && !e.gives(idColumn) {
			e.fault(shopColumn, fmt.Sprintf("is required, since another shop's row has %q; write 0 for no shop", ref))
		}
	}
}

// match finds the voucher that a row is about.
func (p planner) match(e *entry) {
	named := &voucher{}
	switch p.read(e, named, refColumn, idColumn, shopColumn); {
	case len(e.mistakes) > 0:
	case named.GetId() != 0:
		e.before = p.matchID(e, named)
	default:
		e.before = p.matchRef(e, named)
	}
}

func (p planner) plan(e *entry) {
	e.wanted = proto.CloneOf(e.before)
	if e.isNew() {
		e.wanted.Currency = p.notation.Currency
	}
	switch {
	case !e.gives(variantColumn):
		p.read(e, e.wanted, voucherColumns...)
		if e.gives(variantRefColumn) {
			e.fault(variantColumn, "is required in a row that has a variant_ref")
		}
	case e.isNew(): // the first row's price is that of any other that gives none
		p.read(e, e.wanted, without(voucherColumns, stockColumn)...)
		p.addVariant(e, e)
	default:
		p.read(e, e.wanted, sharedColumns...)
		p.addVariant(e, e)
	}
	e.wanted.Id, e.begin = e.before.GetId(), e.wanted.GetBeginTime()
	if e.wanted.GetAdmission() != voucherv1.Admission_ADMISSION_DRAW && !e.wanted.GetDrawBeacon() {
		e.wanted.DrawBeacon = nil
	}
	if e.wanted.GetBeginTime() == nil && !e.isNew() && !p.stored.now.Before(e.before.GetBeginTime().AsTime()) {
		e.wanted.BeginTime = e.before.GetBeginTime() // "now" leaves a sale that is open as it is
	}
	for _, c := range amountColumns {
		if err := checkSign(p.heading.Cell(p.places[c]), e.wanted.GetCurrency()); err != nil && e.gives(c) {
			e.fault(c, err.Error())
		}
	}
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
		case c == beginColumn && e.isNew():
			e.fault(c, "is required for a new voucher; write a time, or now")
		case c.whenEmpty == required && e.isNew():
			e.fault(c, "is required for a new voucher")
		}
	}
}

// matchRef returns the voucher that a row names, an empty one if it is new, or nil after a mistake.
// A row that names no shop means the one shop that has its ref.
func (p planner) matchRef(e *entry, named *voucher) *voucher {
	ref := named.GetExternalRef()
	sharing := p.stored.byRef[ref]
	if e.gives(shopColumn) {
		sharing = p.stored.byShopAndRef[refOf(named)]
	}
	switch {
	case ref == "":
		e.fault(refColumn, "is required: it is how the next import finds this voucher")
	case len(sharing) > 1:
		e.fault(refColumn,
			fmt.Sprintf("%q belongs to the vouchers %v; say which with a shop or a voucher_id", ref, ids(sharing)))
	case len(sharing) == 1:
		p.claim(e, refColumn, identity{id: sharing[0].GetId()})
		return sharing[0]
	default:
		p.claim(e, refColumn, refOf(named))
		return &voucher{}
	}
	return nil
}

// matchID is matchRef for a row with a voucher_id, which alone can give a voucher another ref or shop.
func (p planner) matchID(e *entry, named *voucher) *voucher {
	found := p.stored.byID[named.GetId()]
	if found == nil {
		e.fault(idColumn,
			fmt.Sprintf("there is no voucher %d; for a new one, empty this cell and give an external_ref",
				named.GetId()))
		return nil
	}
	next := identity{shop: found.GetShopId(), ref: cmp.Or(named.GetExternalRef(), found.GetExternalRef())}
	if e.gives(shopColumn) {
		next.shop = named.GetShopId()
	}
	if next != refOf(found) && next.ref != "" {
		if others := p.stored.byShopAndRef[next]; len(others) > 0 {
			e.fault(refColumn,
				fmt.Sprintf("%q belongs to voucher %d, not %d", next.ref, others[0].GetId(), found.GetId()))
			return nil
		}
		p.claim(e, refColumn, next)
	}
	p.claim(e, idColumn, identity{id: found.GetId()})
	return found
}

func (p planner) claim(e *entry, c *column, who identity) {
	switch earlier, taken := p.claimed[who]; {
	case !taken:
		p.claimed[who] = e
	case earlier.wanted != nil && earlier.gives(variantColumn) && e.gives(variantColumn):
		e.first = earlier
	default:
		content, _ := e.cell(c)
		e.fault(c, fmt.Sprintf("%v names the same voucher as row %d", content, earlier.row.Number))
	}
}

func ids(vouchers []*voucher) []int64 { return xslices.Map(vouchers, (*voucher).GetId) }
