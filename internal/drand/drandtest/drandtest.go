// Package drandtest has one real round of quicknet, from drand's documentation.
package drandtest

import "github.com/seckill/seckill/internal/drand"

// The round, and what it has published.
const (
	Round      drand.Round = 42
	Signature              = "95a9f9f5b231b7714de1553105d8ffdf3dcda24cfdb1e689319bccf79a9c8ce430a91b811fbfaf763900bc998b5d686a"
	Randomness             = "8ada64bae5c6c0f5540a6a13af56e663240edfbd2c76ac6a8f27671eb7259ce3"
)
