package main

import (
	"fmt"
	"regexp"
	"strings"
)

// page is a Markdown file being written.
type page struct{ strings.Builder }

func newPage(title, source string) *page {
	p := &page{}
	fmt.Fprintf(p, "<!-- Generated from %s by `make generate`. Do not edit. -->\n", source)
	p.block("# %s", title)
	return p
}

func (p *page) block(format string, args ...any) { fmt.Fprintf(p, "\n"+format+"\n", args...) }

// table writes nothing if there are no rows.
func (p *page) table(headings []string, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	p.block("| %s |\n|%s", strings.Join(headings, " | "), strings.Repeat("---|", len(headings)))
	for _, row := range rows {
		for _, cell := range row {
			fmt.Fprintf(p, "| %s ", strings.ReplaceAll(cell, "|", `\|`))
		}
		p.WriteString("|\n")
	}
}

func code(text string) string { return "`" + text + "`" }

// link points to a heading of the same page.
func link(heading string) string {
	return fmt.Sprintf("[%s](#%s)", heading, strings.ReplaceAll(strings.ToLower(heading), " ", "-"))
}

// literal matches what Markdown would mangle, or a reader would type: quoted code, flags and URLs.
var literal = regexp.MustCompile("`[^`]*`" + `|--[a-z][a-z-]*|[a-z+]+://[^ ,;]*[^ ,;.]|\*`)

// prose turns a comment or a help text into one line of Markdown.
func prose(text string) string {
	return literal.ReplaceAllStringFunc(strings.Join(strings.Fields(text), " "), func(found string) string {
		return code(strings.Trim(found, "`"))
	})
}
