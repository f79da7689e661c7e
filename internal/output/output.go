// Package output writes results: tables for people and JSON for scripts.
package output

import (
	"encoding/json"
	"fmt"
	"io"
	"os"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
)

// Format is embedded by a command that prints results.
type Format struct {
	JSON bool `help:"Print JSON, one result a line."`
}

// ProvidePrinter lets the command's Run methods take a Printer.
func (f *Format) ProvidePrinter(stdout io.Writer) Printer {
	return Printer{Writer: stdout, JSON: f.JSON}
}

// Printer writes results in the form that was asked for.
type Printer struct {
	io.Writer
	JSON bool
}

// Print writes message as JSON, or else its form for people.
func (p Printer) Print(message proto.Message, forPeople string) error {
	if p.JSON {
		return json.NewEncoder(p).Encode(Message{message})
	}
	_, err := io.WriteString(p, forPeople)
	return err
}

// Page is one page of a list.
type Page interface {
	proto.Message
	GetNextPageToken() string
}

// PrintPage is Print for a list. It tells people how to get the next page.
func (p Printer) PrintPage(page Page, table Table) error {
	err := p.Print(page, table.String())
	if token := page.GetNextPageToken(); token != "" && !p.JSON {
		Note("There are more: add --page-token=%s", Text(token))
	}
	return err
}

// Note writes a line for people to standard error, where it cannot spoil a result.
func Note(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }

// Warn is Note for something that the command did as told, but that was probably not meant.
func Warn(format string, args ...any) { Note("seckillctl: warning: "+format, args...) }

// Message gives an API message its JSON form: the field names of the .proto
// files, 64-bit numbers as strings, and zero values spelled out.
type Message struct{ proto.Message }

// MarshalJSON implements json.Marshaler.
func (m Message) MarshalJSON() ([]byte, error) {
	return protojson.MarshalOptions{UseProtoNames: true, EmitDefaultValues: true}.Marshal(m.Message)
}
