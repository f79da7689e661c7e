package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

type program struct {
	name     string
	commands []command
}

// command is what --help says of one command.
type command struct {
	name, usage, summary string
	details              []string // paragraphs; an indented one is an example
	flags                []flag
}

// flag is a flag or a positional argument.
type flag struct{ group, syntax, variable, help string }

var (
	commandLine = regexp.MustCompile(`(?m)^  ([a-z][a-z-]*(?: [a-z][a-z-]*)*)`)
	flagLine    = regexp.MustCompile(`^ +(\S.*?)  +(\S.*)$`)
	kongTitle   = regexp.MustCompile(`^(Arguments|Flags):\n`)
	variable    = regexp.MustCompile(` \(\$(\w+)\)`)
)

// readProgram asks a kong program for its commands, and each of them for its flags.
func readProgram(name string, help func(words ...string) (string, error)) (program, error) {
	p := program{name: name}
	overview, err := help()
	if err != nil {
		return p, err
	}
	_, list, found := strings.Cut(overview, "\nCommands:\n")
	if !found {
		return p, fmt.Errorf("%s --help lists no commands", name)
	}
	for _, line := range commandLine.FindAllStringSubmatch(list, -1) {
		text, err := help(strings.Fields(line[1])...)
		if err != nil {
			return p, err
		}
		c, err := parseCommand(line[1], text)
		if err != nil {
			return p, fmt.Errorf("%s %s --help: %w", name, line[1], err)
		}
		p.commands = append(p.commands, c)
	}
	return p, nil
}

// parseCommand reads paragraphs: the usage, the summary, any details, and then flags, which may have a title.
func parseCommand(name, text string) (command, error) {
	paragraphs := strings.Split(strings.TrimSpace(text), "\n\n")
	firstFlags := slices.IndexFunc(paragraphs, kongTitle.MatchString)
	if firstFlags < 2 {
		return command{}, fmt.Errorf("expected a usage, a summary and flags in %q", text)
	}
	c := command{
		name: name, usage: strings.TrimPrefix(paragraphs[0], "Usage: "), summary: paragraphs[1],
		details: paragraphs[2:firstFlags],
	}
	for _, paragraph := range paragraphs[firstFlags:] {
		lines := strings.Split(paragraph, "\n")
		group := ""
		if !strings.HasPrefix(paragraph, " ") {
			if !kongTitle.MatchString(paragraph) {
				group = lines[0]
			}
			lines = lines[1:]
		}
		for _, line := range lines {
			parts := flagLine.FindStringSubmatch(line)
			if parts == nil {
				return c, fmt.Errorf("%q is not a flag with a help text", line)
			}
			f := flag{group: group, syntax: parts[1], help: variable.ReplaceAllString(parts[2], "")}
			if found := variable.FindStringSubmatch(parts[2]); found != nil {
				f.variable = found[1]
			}
			if f.syntax != "-h, --help" && f.syntax != "--version" {
				c.flags = append(c.flags, f)
			}
		}
	}
	return c, nil
}
