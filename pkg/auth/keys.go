package auth

import (
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"maps"
	"slices"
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
	secretsOf := map[Role][]string{Admin: config.Admin, Backend: config.Backend, Viewer: config.Viewer, Internal: config.Internal, Public: config.Public}
	for _, role := range slices.Sorted(maps.Keys(secretsOf)) {
		for i, secret := range secretsOf[role] {
			name := fmt.Sprintf("%s-keys[%d]", role, i)
			secret = strings.TrimSpace(secret) // secret files often end in a newline
			if len(secret) < minKeyLength || strings.ContainsFunc(secret, unfitForHeader) {
				return nil, fmt.Errorf("--%s must be at least %d printable ASCII characters, without spaces", name, minKeyLength)
			}
			if other, found := ring.find(secret); found && other.Role != role {
				return nil, fmt.Errorf("--%s is the same as --%s; each role needs its own keys", name, other.KeyName)
			}
			ring = append(ring, key{sha256.Sum256([]byte(secret)), Caller{Role: role, KeyName: name}})
		}
	}
	return ring, nil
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
