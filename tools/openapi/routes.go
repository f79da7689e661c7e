package main

import (
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
)

const (
	jsonType   = "application/json"
	streamType = "text/event-stream"
)

// completeRoutes adds what version 2 cannot say, and mends what version 3 forbids.
func completeRoutes(document *openapi3.T) {
	scheme := document.Components.SecuritySchemes["bearer"]
	scheme.Value = &openapi3.SecurityScheme{Type: "http", Scheme: "bearer", Description: scheme.Value.Description}

	// Two paths may not differ only in a variable's name, so {voucher.id} becomes {voucher_id}.
	generated := document.Paths.Map()
	document.Paths = openapi3.NewPaths()
	for path, item := range generated {
		for method, operation := range item.Operations() {
			for _, parameter := range operation.Parameters {
				if parameter.Value.In == openapi3.ParameterInPath {
					parameter.Value.Name = strings.ReplaceAll(parameter.Value.Name, ".", "_")
				}
			}
			completeOperation(operation)
			document.AddOperation(strings.ReplaceAll(path, ".", "_"), method, operation)
		}
	}
}

func completeOperation(operation *openapi3.Operation) {
	clear(operation.Extensions) // the conversion's notes for the way back
	if operation.RequestBody != nil {
		clear(operation.RequestBody.Value.Extensions)
	}
	failure := operation.Responses.Default().Value
	if stream := failure.Content[streamType]; stream != nil {
		failure.Content = openapi3.Content{jsonType: stream}
		token := openapi3.NewQueryParameter("access_token").WithSchema(openapi3.NewStringSchema())
		operation.AddParameter(token.WithDescription("A buyer's token, for EventSource, which cannot send a header."))
	}
}
