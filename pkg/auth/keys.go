package auth

import (
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

const minKeyLength = 16

// KeysConfig holds each role's keys. A role has several while one is being rotated.
type KeysConfig struct {
	Admin    []string `name:"admin-keys" placeholder:"KEY" help:"Keys of the operator, separated by commas."`
	Backend  []string `name:"backend-keys" placeholder:"KEY" help:"Keys of the shop's server, which acts for any user."`
	Viewer   []string `name:"viewer-keys" placeholder:"KEY" help:"Keys that only read."`
	Internal []string `name:"internal-keys" required:"" placeholder:"KEY" help:"Keys with which order-svc calls voucher-svc. It presents the first."`
	Public   []string `name:"public-keys" placeholder:"KEY" help:"Keys that only read vouchers that are not hidden, for gateway-svc's visitors."`
	Till     []string `name:"till-keys" placeholder:"SHOP_ID:KEY" help:"Keys that only look up and redeem one shop's codes."`
}

// keyring keeps digests, so that comparisons take the same time for any length.
type keyring []key

type key struct {
	digest [sha256.Size]byte
	holder Caller
}

func newKeyring(config KeysConfig) (keyring, error) {
	if len(config.Internal) == 0 {
		return nil, errors.New("--internal-keys needs a key; make one with `openssl rand -hex 24`")
	}
	if len(config.Admin)+len(config.Backend) == 0 {
		return nil, errors.New("--admin-keys or --backend-keys needs a key; make one with `openssl rand -hex 24`")
	}
	var ring keyring
	secretsOf := map[Role][]string{
		Admin: config.Admin, Backend: config.Backend, Viewer: config.Viewer, Internal: config.Internal,
		Public: config.Public, Till: config.Till,
	}
	for _, role := range slices.Sorted(maps.Keys(secretsOf)) {
		for i, secret := range secretsOf[role] {
			name := fmt.Sprintf("%s-keys[%d]", role, i)
			secret = strings.TrimSpace(secret) // secret files often end in a newline
			holder := Caller{Role: role, KeyName: name}
			if role == Till {
				holder.ShopID, secret = cutShopID(secret)
				if holder.ShopID <= 0 {
					return nil, fmt.Errorf("--%s must be a shop's id, a colon and a key, as in 7:KEY", name)
				}
			}
			if len(secret) < minKeyLength || strings.ContainsFunc(secret, unfitForHeader) {
				return nil, fmt.Errorf("--%s must be at least %d printable ASCII characters, without spaces",
					name, minKeyLength)
			}
			if other, found := ring.find(secret); found && (other.Role != role || other.ShopID != holder.ShopID) {
				return nil, fmt.Errorf(
					"--%s is the same as --%s; each role needs its own keys, and each shop's tills too",
					name, other.KeyName)
			}
			ring = append(ring, key{sha256.Sum256([]byte(secret)), holder})
		}
	}
	return ring, nil
}

// cutShopID returns 0 if the text begins with no id.
func cutShopID(text string) (shopID int64, secret string) {
	id, secret, _ := strings.Cut(text, ":")
	shopID, err := strconv.ParseInt(strings.TrimSpace(id), 10, 64)
	if err != nil {
		return 0, ""
	}
	return shopID, strings.TrimSpace(secret)
}

func unfitForHeader(r rune) bool { return r <= ' ' || r > '~' }

func (ring keyring) find(secret string) (holder Caller, found bool) {
	digest := sha256.Sum256([]byte(secret))
	for _, key := range ring {
		if subtle.ConstantTimeCompare(digest[:], key.digest[:]) == 1 {
			holder, found = key.holder, true
		}
	}
	return holder, found
}
