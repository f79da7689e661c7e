package main

import (
	"cmp"
	"slices"
	"strings"
)

const notation = "A value in capitals is a placeholder, and any other is the default. The usage line names what is required."

func flagPage(services []program) *page {
	p := newPage("The services' flags", "each service's --help")
	p.block("Each flag is also an environment variable: `--mysql-dsn` is `SECKILL_MYSQL_DSN`.\n%s\n"+
		"[Configuration](configuration.md) explains how to choose the values.", notation)
	var contents []string
	for _, service := range services {
		for _, c := range service.commands {
			contents = append(contents, link(service.name+" "+c.name))
		}
	}
	p.block("%s", strings.Join(contents, " · "))
	for _, service := range services {
		for _, c := range service.commands {
			p.command(service.name+" "+c.name, c)
			p.flags(c.flags, false)
		}
	}
	return p
}

func commandPage(ctl program) *page {
	p := newPage("seckillctl's commands and flags", "seckillctl --help")
	p.block("%s\n[seckillctl](seckillctl.md) has examples, and the formats of input and output.", notation)
	var contents [][]string
	for _, c := range ctl.commands {
		contents = append(contents, []string{link(c.name), prose(c.summary)})
	}
	p.table([]string{"Command", "Does"}, contents)

	shared := connectionFlags(ctl.commands)
	p.block("## Connection flags")
	p.flags(shared, true)
	for _, c := range ctl.commands {
		p.command(c.name, c)
		own := slices.DeleteFunc(slices.Clone(c.flags), func(f flag) bool { return slices.Contains(shared, f) })
		if len(c.flags)-len(own) < len(shared) {
			p.flags(c.flags, true)
			continue
		}
		p.flags(own, true)
		p.block("It takes the %s.", link("connection flags"))
	}
	return p
}

// connectionFlags are those that have a variable, and that most commands take.
func connectionFlags(commands []command) (shared []flag) {
	takers := map[flag]int{}
	for _, c := range commands {
		for _, f := range c.flags {
			takers[f]++
			if f.variable != "" && takers[f] == len(commands)/2+1 {
				shared = append(shared, f)
			}
		}
	}
	return shared
}

func (p *page) command(heading string, c command) {
	p.block("## %s\n\n%s\n\n```text\n%s\n```", heading, prose(c.summary), c.usage)
	for _, paragraph := range c.details {
		if !strings.HasPrefix(paragraph, " ") {
			paragraph = prose(paragraph)
		}
		p.block("%s", paragraph)
	}
}

// flags writes a table for each group, under the group's name.
func (p *page) flags(flags []flag, nameVariables bool) {
	var groups []string
	rows := map[string][][]string{}
	for _, f := range flags {
		help := prose(f.help)
		if nameVariables && f.variable != "" {
			help += " Or set " + code(f.variable) + "."
		}
		if rows[f.group] == nil {
			groups = append(groups, f.group)
		}
		rows[f.group] = append(rows[f.group], []string{code(f.syntax), help})
	}
	for _, group := range groups {
		p.table([]string{cmp.Or(group, "Flag"), "Meaning"}, rows[group])
	}
}
