package rest

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
)

// publicPrefix has the visitors' routes once more, for caches.
// No credential counts there, so its replies are the same for all.
const publicPrefix = "/v1/public/"

// alias is how a request differed from the route that serves it.
type alias struct{ isHead, isPublic bool }

type aliasKey struct{}

func aliasOf(r *http.Request) alias {
	found, _ := r.Context().Value(aliasKey{}).(alias)
	return found
}

// withAliases serves a HEAD as a GET, whose body net/http drops, and a public path as the plain one.
func withAliases(next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		a := alias{r.Method == http.MethodHead, strings.HasPrefix(r.URL.Path, publicPrefix)}
		if a != (alias{}) {
			r = r.Clone(context.WithValue(r.Context(), aliasKey{}, a))
		}
		if a.isHead {
			r.Method = http.MethodGet
		}
		if a.isPublic {
			r.URL.Path, r.URL.RawPath = "/v1/"+strings.TrimPrefix(r.URL.Path, publicPrefix), ""
		}
		next.ServeHTTP(w, r)
	}
}

// paths tells which methods a path has, which grpc-gateway does not.
type paths map[string]*http.ServeMux

func pathsOf(operations map[signature]*operation) paths {
	byMethod := paths{}
	for route := range operations {
		if byMethod[route.method] == nil {
			byMethod[route.method] = http.NewServeMux()
		}
		byMethod[route.method].Handle(strings.ReplaceAll(route.pattern, "=*}", "}"), http.NotFoundHandler())
	}
	return byMethod
}

func (p paths) methodsAt(r *http.Request) (methods []string) {
	for method, mux := range p {
		if _, pattern := mux.Handler(r); pattern != "" {
			methods = append(methods, method)
		}
	}
	return methods
}

func (a *api) refuseRoute(
	_ context.Context, _ *runtime.ServeMux, _ runtime.Marshaler, w http.ResponseWriter, r *http.Request, status int,
) {
	if status == http.StatusMethodNotAllowed {
		refuseMethod(w, r, a.paths.methodsAt(r)...)
		return
	}
	WriteError(w, noSuchRoute.Errorf("there is no route %.200q; /openapi.json lists them", r.URL.Path))
}

// refuseMethod answers a request whose path has only other methods.
func refuseMethod(w http.ResponseWriter, r *http.Request, methods ...string) {
	if slices.Contains(methods, http.MethodGet) {
		methods = append(methods, http.MethodHead)
	}
	allowed := strings.Join(slices.Sorted(slices.Values(methods)), ", ")
	w.Header().Set("Allow", allowed)
	WriteError(w, methodNotAllowed.Errorf("the route %.200q takes %s, and not %.20s", r.URL.Path, allowed, r.Method))
}

// Beside serves the API together with the routes of others.
// Under /v1/ a ServeMux would redirect /v1/users//orders to another path.
func Beside(api http.Handler, others *http.ServeMux) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, "/v1/") {
			api.ServeHTTP(w, r)
			return
		}
		if _, pattern := others.Handler(r); pattern != "" {
			others.ServeHTTP(w, r)
			return
		}
		methods := slices.DeleteFunc([]string{http.MethodGet, http.MethodPost}, func(method string) bool {
			_, pattern := others.Handler(&http.Request{Method: method, Host: r.Host, URL: r.URL})
			return pattern == ""
		})
		if len(methods) == 0 {
			api.ServeHTTP(w, r) // which knows no such route either
			return
		}
		refuseMethod(w, r, methods...)
	}
}
