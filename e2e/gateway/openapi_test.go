package gateway

import (
	"encoding/json"
	"net/http"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/legacy"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/e2e/internal/harness"
)

const openAPIFile = "../../gateway-svc/internal/generated/openapi.json"

// describedRoutes is stricter than the document, which leaves room for a later release's fields.
var describedRoutes = sync.OnceValues(func() (routers.Router, error) {
	document, err := openapi3.NewLoader().LoadFromFile(openAPIFile)
	if err != nil {
		return nil, err
	}
	for _, schema := range document.Components.Schemas {
		schema.Value.AdditionalProperties.Has = new(false)
	}
	return legacy.NewRouter(document)
})

// requireDescribed holds a reply against the document. Every reply in this package's tests goes through it.
func requireDescribed(t *testing.T, response *http.Response, body []byte) {
	t.Helper()
	route, _, err := must(describedRoutes())(t).FindRoute(response.Request)
	if err != nil {
		return // not a route of the API
	}
	responses := route.Operation.Responses
	described := responses.Status(response.StatusCode)
	if described == nil {
		described = responses.Default()
	}
	content := described.Value.Content.Get(response.Header.Get("Content-Type"))
	require.NotNil(t, content, "the document has no such Content-Type for %s", route.Path)
	if described.Value.Content.Get("application/json") != nil {
		var value any
		require.NoError(t, json.Unmarshal(body, &value))
		require.NoError(t, content.Schema.Value.VisitJSON(value, openapi3.VisitAsResponse()), "%s %s", route.Method, route.Path)
	}
}

func TestTheDocumentIsValidOpenAPI3(t *testing.T) {
	t.Parallel()
	_, visitor := visit(t)
	served := visitor.get("/openapi.json").ok().text
	require.Equal(t, string(must(os.ReadFile(openAPIFile))(t)), served)
	document := must(openapi3.NewLoader().LoadFromData([]byte(served)))(t)
	require.NoError(t, document.Validate(t.Context()))
	assert.Regexp(t, `^3\.`, document.OpenAPI)

	schemas := document.Components.Schemas
	assert.Subset(t, schemas["Order"].Value.Required, []string{"id", "status", "redeem_code", "create_time"})
	assert.NotContains(t, schemas["Order"].Value.Required, "pay_time")
	assert.Empty(t, schemas["VoucherInput"].Value.Required)
	assert.NotContains(t, schemas["VoucherInput"].Value.Properties, "remaining_stock")
}

// The other tests reach the usual replies. These are the ones with the fewest fields set.
func TestTheDocumentIsTrueOfSparseReplies(t *testing.T) {
	t.Parallel()
	s, visitor := visit(t)
	admin, buyer := visitor.as(s.Info().Keys.Admin), visitor.as(s.Token(t, harness.Unique("user")))
	const terms = `"title": "T", "pay_value": 1, "total_stock": 1, "end_time": "2999-01-01T00:00:00Z"`

	admin.post("/v1/vouchers?validate_only=true", `{`+terms+`}`).ok()
	draw := "/v1/vouchers/" + admin.post("/v1/vouchers",
		`{`+terms+`, "admission": "ADMISSION_DRAW", "begin_time": "2998-01-01T00:00:00Z"}`).ok().at("voucher.id")
	buyer.post(draw+"/waitlist", "").ok()
	for _, read := range []string{"", "/draw", "/stats", "/audit", "/waitlist"} {
		admin.get(draw + read).ok()
	}
	buyer.get(draw + "/waitlist/entry").ok()
	buyer.post(draw+"/waitlist/leave", "").ok()
	admin.post(draw+"/extend", `{"pay_deadline": "`+time.Now().Add(time.Hour).Format(time.RFC3339)+`"}`).ok()
	admin.post(draw+"/revoke", `{"user_ids": ["nobody"], "dry_run": true}`).ok()
	admin.post(draw+"/cancel", `{"request_id": "off"}`).ok()
	admin.get("/v1/webhooks").ok()
}
