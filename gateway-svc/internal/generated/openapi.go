// Package generated holds what `make generate` makes of routes.yaml.
package generated

import _ "embed" // for go:embed

// OpenAPI is the document that the gateway serves, and checks requests against.
//
//go:embed openapi.json
var OpenAPI []byte
