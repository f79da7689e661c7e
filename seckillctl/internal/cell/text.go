package cell

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
)

var (
	// roundedNumber is what a spreadsheet leaves of a long number.
	roundedNumber = regexp.MustCompile(`^\d([.,]\d+)?[Ee]\+\d\d$`)
	// formulaOrError has the shapes, in any language, of a formula's error, of a column too narrow to show its value,
	// and of a formula.
	formulaOrError = regexp.MustCompile(`^(#[¡¿]?[\p{Lu}/_0]+[!?]|#\p{Lu}/?\p{Lu}|Err:\d{3}|#{3,}|=[A-Z"(].*)$`)

	escape        = regexp.MustCompile(`\\([\\'abfnrtv]|x[0-7][0-9a-f]|u[0-9a-f]{4})`)
	trailingSpace = regexp.MustCompile(`\p{Zs}$`)
	// sheet.Writer.Text puts apostrophes after separators, so the text's own must look different.
	addEscapes      = strings.NewReplacer(`\`, `\\`, `,'`, `,\'`, `;'`, `;\'`)
	dropApostrophes = strings.NewReplacer(`,'`, `,`, `;'`, `;`)
)

// Escape prepares text for sheet.Writer.Text, so that Text can undo all that it does.
func Escape(text string) string {
	return trailingSpace.ReplaceAllStringFunc(addEscapes.Replace(text), EscapeFirst)
}

// EscapeFirst writes the first character of text as an escape. It must be below U+10000.
func EscapeFirst(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	return fmt.Sprintf(`\u%04x%s`, first, text[size:])
}

// Text reads a cell of text. One that begins with an apostrophe is in an export's notation.
func Text(c Cell, _ Notation) (string, error) {
	if err := c.checkNoTime(); err != nil {
		return "", err
	}
	text := strings.TrimSpace(c.Text)
	if marked, ok := strings.CutPrefix(text, "'"); ok {
		return escape.ReplaceAllStringFunc(dropApostrophes.Replace(marked), unescape), nil
	}
	switch {
	case roundedNumber.MatchString(text) || c.rounded():
		return "", errRounded(c)
	case formulaOrError.MatchString(text):
		return "", fmt.Errorf(
			"%v looks like a formula or its error; mend it, or put an apostrophe before it if it is text", c)
	}
	return text, nil
}

func unescape(sequence string) string {
	r, _, _, err := strconv.UnquoteChar(sequence, '\'')
	if err != nil {
		return sequence
	}
	return string(r)
}
