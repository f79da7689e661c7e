package catalog

import (
	"encoding/json"
	"fmt"
	"io"

	"github.com/seckill/seckill/internal/output"
	"github.com/seckill/seckill/seckillctl/internal/cell"
)

// mistake is something wrong in a sheet. Letter is empty if the sheet lacks the column.
type mistake struct {
	Row     int    `json:"row"`
	Letter  string `json:"letter"`
	Column  string `json:"column"`
	Problem string `json:"problem"`
}

func (m mistake) String() string {
	switch {
	case m.Letter != "" && m.Column != "":
		return fmt.Sprintf("row %d, column %s (%s): %s", m.Row, m.Letter, m.Column, m.Problem)
	case m.Letter != "" || m.Column != "":
		return fmt.Sprintf("row %d, column %s: %s", m.Row, m.Letter+m.Column, m.Problem)
	}
	return fmt.Sprintf("row %d: %s", m.Row, m.Problem)
}

// refuse prints the mistakes, and returns the error that the command ends with.
func refuse(out output.Printer, mistakes []mistake) error {
	for _, m := range mistakes {
		if !out.JSON {
			output.Note("%s", output.Text(m.String()))
		} else if err := json.NewEncoder(out).Encode(m); err != nil {
			return err
		}
	}
	return fmt.Errorf("nothing was changed; mistakes to mend: %d", len(mistakes))
}

type action string

const (
	created   action = "create"
	updated   action = "update"
	unchanged action = "none"
)

// outcome is what an import does with one row.
type outcome struct {
	Row         int          `json:"row"`
	ExternalRef string       `json:"external_ref"`
	VoucherID   string       `json:"voucher_id"`
	Action      action       `json:"action"`
	Changes     []difference `json:"changes"`
}

type difference struct {
	Column string `json:"column"`
	From   string `json:"from"`
	To     string `json:"to"`
}

func (e *entry) outcome(n cell.Notation) outcome {
	o := outcome{e.row.Number, e.wanted.GetExternalRef(), idColumn.format(e.wanted, n), unchanged, []difference{}}
	for _, c := range e.changes() {
		switch {
		case !e.isNew():
			o.Action = updated
			o.Changes = append(o.Changes, difference{c.name, c.format(e.before, n), c.format(e.wanted, n)})
		case c != refColumn:
			o.Action, o.Changes = created, append(o.Changes, difference{Column: c.name, To: c.format(e.wanted, n)})
		}
	}
	if differences := e.variantDifferences(n); len(differences) > 0 {
		o.Changes = append(o.Changes, differences...)
		if !e.isNew() {
			o.Action = updated
		}
	}
	return o
}

// report prints the rows that change, and with details the values of new vouchers too. JSON has everything.
func report(out output.Printer, outcomes []outcome, details bool) error {
	for _, o := range outcomes {
		var err error
		if out.JSON {
			err = json.NewEncoder(out).Encode(o)
		} else if o.Action != unchanged {
			_, err = io.WriteString(out, o.describe(details))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (o outcome) describe(details bool) string {
	line := fmt.Sprintf("row %d: %s %q", o.Row, o.Action, o.ExternalRef)
	if o.VoucherID != "" {
		line += ", voucher " + o.VoucherID
	}
	var table output.Table
	for _, d := range o.Changes {
		if o.Action == updated {
			table.Row("", d.Column, orNothing(d.From)+" → "+orNothing(d.To))
		} else if details {
			table.Row("", d.Column, d.To)
		}
	}
	return line + "\n" + table.String()
}

func orNothing(value string) string {
	if value == "" {
		return "(nothing)"
	}
	return value
}
