// Package xslices has what the standard package slices lacks.
package xslices

// Map converts every element of a list.
func Map[From, To any](list []From, convert func(From) To) []To {
	converted := make([]To, len(list))
	for i, element := range list {
		converted[i] = convert(element)
	}
	return converted
}
