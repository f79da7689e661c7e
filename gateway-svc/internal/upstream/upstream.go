// Package upstream is the gateway's side of its calls to the two services.
package upstream

import (
	"context"
	"errors"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"

	"github.com/seckill/seckill/pkg/auth"
	"github.com/seckill/seckill/pkg/reason"
)

// maxHeaderBytes leaves it to the services to refuse a credential that is only a little too long.
const maxHeaderBytes = 16 << 10

// Services are connections that carry no credential of their own.
type Services struct {
	Vouchers, Orders grpc.ClientConnInterface
	// Visitor is empty unless the operator lets visitors read.
	Visitor Credential
}

// Credential is the value of an authorization header.
type Credential string

// VisitorCredential presents a key in such a way that the services refuse it unless it is a public one.
// So a stronger key, given by mistake, shows visitors nothing.
func VisitorCredential(key string) (Credential, error) {
	key = strings.TrimSpace(key)
	if key == "" {
		return "", nil
	}
	if strings.ContainsAny(key, ", ") || !isPrintable(key) {
		return "", errors.New("--public-key must be one key, of printable ASCII characters without spaces")
	}
	return Credential(auth.PublicScheme + " " + key), nil
}

// errNoCredential lets a client that has sent one tell a proxy's fault from a sign-in that has run out.
var errNoCredential = &reason.Error{
	Reason: reason.Unauthenticated, Metadata: map[string]string{"credential": "missing"},
	Message: "send the header `Authorization: Bearer <key or token>`; if you did, a proxy has removed it",
}

// Present returns a context whose calls carry the credential.
func (c Credential) Present(ctx context.Context) (context.Context, error) {
	switch {
	case c == "":
		return nil, errNoCredential
	case len(c) > maxHeaderBytes || !isPrintable(string(c)):
		return nil, reason.Unauthenticated.Errorf(
			"the credential is too long, or holds a character that is not printable ASCII")
	}
	return metadata.NewOutgoingContext(ctx, metadata.MD{"authorization": {string(c)}}), nil
}

func isPrintable(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' })
}
