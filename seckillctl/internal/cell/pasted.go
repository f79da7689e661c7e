package cell

import (
	"regexp"
	"slices"
	"strings"
)

// quoted matches an id as CSV, JSON or a word processor quotes it.
var quoted = regexp.MustCompile(`^["“”„](.*)["“”][,;]?$`)

// Spellings returns the ids that pasted text can stand for, the likeliest first. An export puts an apostrophe
// before an id, and a real id may begin with one too, so only a lookup can tell. The text itself is among them.
func Spellings(pasted string) (ids []string) {
	trimmed := strings.TrimSpace(visible(pasted))
	if match := quoted.FindStringSubmatch(trimmed); match != nil {
		trimmed = strings.ReplaceAll(match[1], `""`, `"`)
	}
	if len(trimmed) > 2 && trimmed[0] == '\'' && trimmed[len(trimmed)-1] == '\'' {
		ids = append(ids, trimmed[1:len(trimmed)-1])
	}
	for _, text := range []string{trimmed, pasted} {
		if marked, ok := strings.CutPrefix(text, "'"); ok {
			marked = dropApostrophes.Replace(marked)
			ids = append(ids, marked, escape.ReplaceAllStringFunc(marked, unescape))
		}
	}
	var distinct []string
	for _, id := range append(ids, trimmed, strings.TrimSpace(pasted), pasted) {
		if id != "" && !slices.Contains(distinct, id) {
			distinct = append(distinct, id)
		}
	}
	return distinct
}

// Find looks up pasted text as it is and then in its other spellings, until one is found.
// Failing that, it returns the first answer.
func Find[Answer any](pasted string, lookUp func(id string) (_ Answer, found bool, _ error)) (Answer, error) {
	first, found, firstErr := lookUp(pasted)
	for _, id := range Spellings(pasted) {
		if found || id == pasted {
			continue
		}
		if answer, found, err := lookUp(id); found {
			return answer, err
		}
	}
	return first, firstErr
}

// CheckUnrounded refuses what a spreadsheet leaves of a long number.
func CheckUnrounded(text string) error {
	if roundedNumber.MatchString(strings.TrimSpace(text)) {
		return errRounded(Cell{Text: text})
	}
	return nil
}
