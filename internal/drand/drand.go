// Package drand checks the rounds of drand's quicknet, a public beacon whose values nobody knows before they are due.
package drand

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/cloudflare/circl/sign/bls"
)

const (
	chain     = "52db9ba70e0cc0f6eaf7803dd07447a1f5477735fd3f661792ba94600c84e971"
	publicKey = "83cf0f2896adee7eb8b5f01fcad3912212c437e0073e911fb90022d3e760183c8c4b450b6a0a6c3ac6a5776a2d1064510d1fec758c921cc22b" +
		"0e17e63aaf4bcb5ed66304de9cf809bd274ca73bab4af5a6e9c76a4bc09e76eae8991ef5ece45a"

	genesis = 1692803367 // when round 1 was due, in Unix seconds
	period  = 3

	// signatureBytes is the short form. circl also takes a long one of the same signature, which hashes to another value.
	signatureBytes = 48

	// Margin lies between the close of a draw's entries and its round, so that no clock's error lets an entrant know it.
	Margin = 30 * time.Second
)

// Round is a round's number, from 1.
type Round int64

// RoundFor returns the round of a draw whose entries close at a time: the first that is due at least Margin later.
func RoundFor(closeTime time.Time) Round {
	seconds := closeTime.Add(Margin+time.Second-1).Unix() - genesis
	return Round(1 + max(seconds+period-1, 0)/period)
}

// Due returns when the round is published.
func (r Round) Due() time.Time { return time.Unix(genesis+period*int64(r-1), 0).UTC() }

// Path returns where any relay serves the round.
func (r Round) Path() string { return fmt.Sprintf("/%s/public/%d", chain, r) }

// Signature is a round's, in lower-case hex.
type Signature string

var key = sync.OnceValues(func() (*bls.PublicKey[bls.KeyG2SigG1], error) {
	bytes, err := hex.DecodeString(publicKey)
	if err != nil {
		return nil, err
	}
	key := new(bls.PublicKey[bls.KeyG2SigG1])
	return key, key.UnmarshalBinary(bytes)
})

// Verify returns a signature that the chain's key has made for this round. Its error completes "the signature ...".
func (r Round) Verify(typed string) (Signature, error) {
	bytes, err := hex.DecodeString(strings.TrimSpace(typed))
	if err != nil || len(bytes) != signatureBytes {
		return "", fmt.Errorf("must be %d hex digits", 2*signatureBytes)
	}
	key, err := key()
	if err != nil {
		return "", err
	}
	message := sha256.Sum256(binary.BigEndian.AppendUint64(nil, uint64(r)))
	if !bls.Verify(key, message[:], bytes) {
		return "", fmt.Errorf("is not that of round %d of drand's quicknet: it is forged, or of another round", r)
	}
	return Signature(hex.EncodeToString(bytes)), nil
}

// Randomness returns the round's public value, in lower-case hex.
func (s Signature) Randomness() string {
	bytes, _ := hex.DecodeString(string(s)) // Verify has made it
	sum := sha256.Sum256(bytes)
	return hex.EncodeToString(sum[:])
}
