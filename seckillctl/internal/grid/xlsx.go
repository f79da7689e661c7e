package grid

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"
	"time"
)

var (
	// A workbook counts days from one of these. The first allows for Excel's 29 February 1900.
	epoch1900 = time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)
	epoch1904 = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
)

// workbook is read a cell at a time. Package excelize would load a whole sheet, and give every row
// all the cells up to its last styled one: gigabytes, for a file of a few kilobytes.
type workbook struct {
	archive *zip.Reader
	index   workbookIndex
	// parts has the path of each part by the id of its relationship, and by the last word of that one's type.
	parts   map[string]string
	strings []string
	formats *formats
}

type workbookIndex struct {
	Properties struct {
		From1904 bool `xml:"date1904,attr"`
	} `xml:"workbookPr"`
	Sheets []struct {
		Name  string `xml:"name,attr"`
		State string `xml:"state,attr"`
		ID    string `xml:"id,attr"`
	} `xml:"sheets>sheet"`
	Calculation *struct {
		OnLoad    bool  `xml:"fullCalcOnLoad,attr"`
		OnSave    *bool `xml:"calcOnSave,attr"`
		Completed *bool `xml:"calcCompleted,attr"`
	} `xml:"calcPr"`
}

func damaged(cause error) error { return fmt.Errorf("it is damaged, or no xlsx workbook: %w", cause) }

// readWorkbook reads the named sheet, or else the only visible one with a heading.
func readWorkbook(content []byte, wanted string, isHeading func([]string) bool) (chosen Table, err error) {
	book, err := openWorkbook(content)
	if err != nil {
		return chosen, err
	}
	var names []string
	var chosenName string
	exists := wanted == ""
	for _, sheet := range book.index.Sheets {
		names = append(names, sheet.Name)
		visible := sheet.State == "" || sheet.State == "visible"
		if !strings.EqualFold(sheet.Name, wanted) && (wanted != "" || !visible) {
			continue
		}
		exists = true
		switch table, err := book.readSheet(book.parts[sheet.ID], isHeading); {
		case errors.Is(err, ErrNoHeading):
		case err != nil:
			return chosen, fmt.Errorf("sheet %q: %w", sheet.Name, err)
		case chosenName != "":
			return chosen, fmt.Errorf("the sheets %q and %q both have a heading; choose one with --sheet",
				chosenName, sheet.Name)
		default:
			chosen, chosenName = table, sheet.Name
		}
	}
	switch {
	case !exists:
		return chosen, fmt.Errorf("it has no sheet %q, only %q", wanted, names)
	case chosenName == "":
		return chosen, ErrNoHeading
	}
	return chosen, nil
}

func openWorkbook(content []byte) (*workbook, error) {
	archive, err := zip.NewReader(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		return nil, damaged(err)
	}
	room := uint64(MaxUnpackedBytes)
	for _, part := range archive.File { // Package zip holds each part to the size that it declares.
		if part.UncompressedSize64 > room {
			return nil, fmt.Errorf("it unpacks to more than %d MiB; split it, or save it as CSV", MaxUnpackedBytes>>20)
		}
		room -= part.UncompressedSize64
	}
	book := &workbook{archive: archive, parts: map[string]string{}}
	if err := book.load(); err != nil {
		return nil, damaged(err)
	}
	return book, nil
}

// load reads all but the sheets.
func (b *workbook) load() error {
	if err := b.readRelationships(""); err != nil {
		return err
	}
	index := b.parts["officeDocument"]
	if err := errors.Join(b.decode(index, &b.index), b.readRelationships(index)); err != nil {
		return err
	}
	var styles styleSheet
	if part, present := b.parts["styles"]; present {
		if err := b.decode(part, &styles); err != nil {
			return err
		}
	}
	b.formats = newFormats(styles, b.index.Properties.From1904)
	part, present := b.parts["sharedStrings"]
	if !present {
		return nil
	}
	err := b.eachElement(part, func(decoder *xml.Decoder, element xml.StartElement) (err error) {
		if element.Name.Local == "si" {
			var text richText
			err = decoder.DecodeElement(&text, &element)
			b.strings = append(b.strings, text.String())
		}
		return err
	})
	if errors.Is(err, fs.ErrNotExist) { // a cell that needs it will say so
		return nil
	}
	return err
}

// readRelationships finds the parts that another refers to. The empty path is the whole file.
func (b *workbook) readRelationships(of string) error {
	var relationships struct {
		All []struct {
			ID     string `xml:"Id,attr"`
			Type   string `xml:"Type,attr"`
			Target string `xml:"Target,attr"`
		} `xml:"Relationship"`
	}
	dir, name := path.Split(of)
	err := b.decode(path.Join(dir, "_rels", name+".rels"), &relationships)
	for _, r := range relationships.All {
		target, fromRoot := strings.CutPrefix(r.Target, "/")
		if !fromRoot {
			target = path.Join(dir, target)
		}
		b.parts[r.ID], b.parts[path.Base(r.Type)] = target, target
	}
	return err
}

// maxIndexBytes bounds a part that is decoded whole. Excel's most, 65,490 styles, take about half of it.
const maxIndexBytes = 16 << 20

func (b *workbook) decode(part string, into any) error {
	file, err := b.archive.Open(part)
	if err != nil {
		return err
	}
	defer file.Close()
	return xml.NewDecoder(io.LimitReader(file, maxIndexBytes)).Decode(into)
}

// eachElement visits a part's elements in order, but for the children of one that visit decodes.
func (b *workbook) eachElement(part string, visit func(*xml.Decoder, xml.StartElement) error) error {
	file, err := b.archive.Open(part)
	if err != nil {
		return err
	}
	defer file.Close()
	for decoder := xml.NewDecoder(file); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if element, ok := token.(xml.StartElement); ok {
			err = visit(decoder, element)
		}
		if err != nil {
			return err
		}
	}
}

// isCalculated reports whether a formula's stored result can be trusted. Programs that write
// workbooks store a placeholder, and ask the spreadsheet to calculate on opening, or say nothing.
func (b *workbook) isCalculated(result string) bool {
	c := b.index.Calculation
	if c == nil {
		return strings.Trim(result, "0.") != ""
	}
	return !c.OnLoad && (c.OnSave == nil || *c.OnSave) && (c.Completed == nil || *c.Completed)
}
