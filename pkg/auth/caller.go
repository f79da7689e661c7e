package auth

import (
	"context"
	"strings"

	"github.com/seckill/seckill/internal/check"
	"github.com/seckill/seckill/pkg/reason"
)

// Role is what a caller may do. Roles combine with | into a set.
type Role uint8

// The roles.
const (
	Admin    Role = 1 << iota // the operator
	Backend                   // the shop's server, acting for any user
	Viewer                    // reads only
	Internal                  // order-svc, calling voucher-svc
	Buyer                     // one user, with their own token
	Public                    // the gateway, for visitors who are not signed in
	Till                      // one shop's staff, who look up and redeem its codes

	SignedIn = Admin | Backend | Viewer | Internal | Buyer
)

func (r Role) String() string {
	var names []string
	for bit, name := range []string{"admin", "backend", "viewer", "internal", "buyer", "public", "till"} {
		if r&(1<<bit) != 0 {
			names = append(names, name)
		}
	}
	return strings.Join(names, " or ")
}

// In reports whether the role is one of a set. Name those who may, so that a new role gets nothing.
func (r Role) In(set Role) bool { return r&set != 0 }

// Rules gives, for each full gRPC method name, the roles that may call it.
type Rules map[string]Role

// Caller is who made a call.
type Caller struct {
	Role Role
	// UserID is set for a buyer.
	UserID string
	// KeyName is set for a key. It says which one, as in "admin-keys[1]", and is safe to log.
	KeyName string
	// ShopID is set for a till.
	ShopID int64
}

func buyer(userID string) (Caller, error) {
	if err := check.Key("the token's user", userID); err != nil {
		return Caller{}, reason.Unauthenticated.Errorf("%v", err)
	}
	return Caller{Role: Buyer, UserID: userID}, nil
}

type callerKey struct{}

// NewContext returns a context that carries caller.
func NewContext(ctx context.Context, caller Caller) context.Context {
	return context.WithValue(ctx, callerKey{}, caller)
}

// FromContext returns the caller of the call in progress.
func FromContext(ctx context.Context) Caller {
	caller, _ := ctx.Value(callerKey{}).(Caller)
	return caller
}
