package rest

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"

	"github.com/seckill/seckill/gateway-svc/internal/generated"
	"github.com/seckill/seckill/gateway-svc/internal/route"
	"github.com/seckill/seckill/pkg/reason"
)

// ServeOpenAPI sends the document, which needs no credential.
func ServeOpenAPI(w http.ResponseWriter, _ *http.Request) {
	route.WriteJSON(w, http.StatusOK, route.OneSecond, generated.OpenAPI)
}

// signature is a route's method and pattern.
type signature struct{ method, pattern string }

func signatureOf(matched *http.Request) signature {
	pattern, _ := runtime.HTTPPattern(matched.Context())
	return signature{matched.Method, documented(pattern.String())}
}

// documented spells a variable as the document does, where voucher.id is voucher_id.
func documented(variable string) string { return strings.ReplaceAll(variable, ".", "_") }

// pathValues are the variables of a matched pattern, by name.
type pathValues map[string]string

// operation is a route as the document describes it. grpc-gateway alone would drop a parameter that it does not know.
type operation struct {
	rpc         route.Name
	path, query map[string]parameter
}

type parameter struct {
	Name, In string
	Schema   struct {
		Format string
		Enum   []string
		Items  struct{ Enum []string }
	}
}

func loadOperations() (map[signature]*operation, error) {
	var document struct {
		Paths map[string]map[string]struct {
			OperationID string
			Parameters  []parameter
		}
	}
	err := json.Unmarshal(generated.OpenAPI, &document)
	operations := map[signature]*operation{}
	for path, methods := range document.Paths {
		for method, described := range methods {
			// The id of an RPC's second route ends in 2.
			op := &operation{
				route.Name(strings.TrimRight(described.OperationID, "23456789")),
				map[string]parameter{}, map[string]parameter{},
			}
			for _, p := range described.Parameters {
				switch p.In {
				case "path":
					op.path[p.Name] = p
				case "query":
					op.query[p.Name] = p
				}
			}
			operations[signature{strings.ToUpper(method), strings.ReplaceAll(path, "}", "=*}")}] = op
		}
	}
	return operations, err
}

// check also puts each value into its usual form.
func (op *operation) check(path pathValues, query url.Values) (err error) {
	for name, value := range path {
		if path[name], err = op.path[documented(name)].read(value); err != nil {
			return err
		}
	}
	for name, values := range query {
		p, known := op.query[name]
		if !known {
			return op.unknown(name)
		}
		for i, value := range values {
			if values[i], err = p.read(value); err != nil {
				return err
			}
		}
	}
	return nil
}

func (op *operation) unknown(name string) error {
	name = strings.ToValidUTF8(name, "?")
	if len(op.query) == 0 {
		return reason.Invalid(name, "is in the query, and this route takes none")
	}
	return reason.Invalid(name,
		"is not a parameter of this route, which takes %s", strings.Join(slices.Sorted(maps.Keys(op.query)), ", "))
}

func (p parameter) read(value string) (string, error) {
	switch choices := slices.Concat(p.Schema.Enum, p.Schema.Items.Enum); {
	case !utf8.ValidString(value):
		return "", reason.Invalid(p.Name, "is not UTF-8")
	case value == "" && (p.In == "path" || p.Name == "user_id"): // a service would read no user as every user
		return "", reason.Invalid(p.Name, "must not be empty")
	case len(choices) > 0 && !slices.Contains(choices, value) && !strings.HasSuffix(value, "_UNSPECIFIED"): // which means no filter
		return "", reason.Invalid(p.Name, "must be one of %s", strings.Join(choices, ", "))
	case p.Schema.Format == "date-time":
		return strings.Replace(value, " ", "+", 1), nil // a query reads the + of a zone as a space
	case p.Schema.Format == "int64":
		number, err := strconv.ParseInt(value, 10, 64)
		if err != nil {
			return "", reason.Invalid(p.Name, "must be a whole number of 64 bits, not %.40q", value)
		}
		return strconv.FormatInt(number, 10), nil
	}
	return value, nil
}
