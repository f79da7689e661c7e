package lab

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/seckill/seckill/internal/output"
)

func printList(w io.Writer, list []experiment, asJSON bool) error {
	if asJSON {
		return json.NewEncoder(w).Encode(list)
	}
	table := output.Table{{"NAME", "TECHNIQUE", "EXPECTED"}}
	for _, e := range list {
		table.Row(e.Name, e.Technique, e.Expected)
	}
	_, err := fmt.Fprint(w, table)
	return err
}

func printRows(w io.Writer, asked size, rows []row, asJSON bool) error {
	if asJSON {
		return json.NewEncoder(w).Encode(rows)
	}
	sections := []string{crowds(asked, rows), figures(rows)}
	for _, r := range rows {
		if r.Timeline != nil {
			sections = append(sections, timeline(r))
		}
	}
	if notes := byText(rows, func(r row) string { return r.Staging }); notes != "" {
		sections = append(sections,
			"Each race is forced once; all other users run freely, and only they count in calls/s.\n"+notes)
	}
	_, err := io.WriteString(w, strings.Join(sections, "\n"))
	return err
}

// crowds says who came to the sales, and names those that differ from what was asked.
func crowds(asked size, rows []row) string {
	return fmt.Sprintf("Each sale: %d units, %d users, %d clicks at once from each.\n", asked.stock,
		asked.users, asked.clicks) +
		byText(rows, func(r row) string {
			if r.Users == asked.users && r.Clicks == asked.clicks {
				return ""
			}
			return fmt.Sprintf("%d users, one click from each.", r.Users)
		})
}

func figures(rows []row) string {
	table := output.Table{
		{"EXPERIMENT", "REPLICAS", "ORDERS", "OVERSOLD", "DUPLICATES", "UNSOLD", "LOST", "CALLS/S", "VERDICT"},
	}
	for _, r := range rows {
		cells := []string{r.title()}
		for _, figure := range []int{
			r.Replicas, r.Orders, r.Oversold, r.Duplicates, r.Unsold, r.Lost, r.CallsPerSecond,
		} {
			cells = append(cells, output.Int(figure))
		}
		table.Row(append(cells, r.Verdict)...)
	}
	return table.String()
}

func timeline(r row) string {
	columns := r.lanes()
	table := output.Table{{"MS"}}
	for replica := range columns {
		table[0] = append(table[0], fmt.Sprint("REPLICA ", replica+1))
	}
	for _, e := range r.Timeline {
		cells := make([]string, 1+columns)
		cells[0], cells[e.Replica] = fmt.Sprintf("%.1f", e.Millis), e.Text
		table.Row(cells...)
	}
	return fmt.Sprintf("%s on %d replicas: what happened to the clicks of %s\n%s", r.title(),
		r.Replicas, userID(0), table)
}

// byText writes a line for each text that is not empty, naming the rows that have it.
func byText(rows []row, textOf func(row) string) string {
	var texts []string
	titles := map[string][]string{}
	for _, r := range rows {
		text := textOf(r)
		if text != "" && titles[text] == nil {
			texts = append(texts, text)
		}
		titles[text] = append(titles[text], r.title())
	}
	var lines strings.Builder
	for _, text := range texts {
		fmt.Fprintf(&lines, "  %s: %s\n", strings.Join(slices.Compact(titles[text]), ", "), text)
	}
	return lines.String()
}
