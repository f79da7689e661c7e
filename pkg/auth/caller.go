package auth

import (
	"context"
	"strings"
	"time"

	"github.com/seckill/seckill/internal/apikey"
	"github.com/seckill/seckill/internal/check"
	"github.com/seckill/seckill/pkg/reason"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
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

	// OwnShop is no caller's role. In a rule it also admits one shop's admins or viewers, if it admits the installation's.
	OwnShop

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
	// KeyName is set for a key. It says which one, as in "admin-keys[1]" or "keys[12] Front till", and is safe to log.
	KeyName string
	// ShopID is set for a till, and for one shop's admin or viewer.
	ShopID int64
	// ExpireTime is set for a key that expires.
	ExpireTime time.Time

	revocable bool
}

// IsConfined reports whether the caller is an admin or a viewer of one shop.
func (c Caller) IsConfined() bool { return c.ShopID != 0 && c.Role != Till }

// IsRevocable reports whether the caller has a key that can end while the services run.
func (c Caller) IsRevocable() bool { return c.revocable }

// Check refuses a caller whom a method's rule does not admit.
func (c Caller) Check(method string, rule Role) error {
	switch {
	case !c.Role.In(rule):
		return reason.PermissionDenied.Errorf("%s needs the role %s, and this credential has %s", method, rule, c.Role)
	case c.IsConfined() && !OwnShop.In(rule):
		return reason.PermissionDenied.Errorf("%s needs a key of the whole installation, and this one is shop %d's", method, c.ShopID)
	}
	return nil
}

var managedRoles = map[voucherv1.KeyRole]Role{
	voucherv1.KeyRole_KEY_ROLE_ADMIN: Admin, voucherv1.KeyRole_KEY_ROLE_BACKEND: Backend,
	voucherv1.KeyRole_KEY_ROLE_VIEWER: Viewer, voucherv1.KeyRole_KEY_ROLE_TILL: Till,
}

func managed(h apikey.Holder) Caller {
	c := Caller{Role: managedRoles[h.Role], KeyName: h.Actor, ShopID: h.ShopID, revocable: true}
	if h.Expiry != 0 {
		c.ExpireTime = time.UnixMicro(h.Expiry)
	}
	return c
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
