// Package protocol holds the limits that the services must agree on.
package protocol

import "time"

const (
	// MaxBatch is the most purchases, orders, users or vouchers in one call between the services, and so in one batch.
	MaxBatch = 1000
	// MaxVersions is the most vouchers with their texts in one reply, which gRPC holds to 4 MiB.
	MaxVersions = 100
	// MaxQueue is the most callers who may wait for a batch. It bounds --max-calls, which is therefore reached first.
	MaxQueue = 100_000
	// MaxUnitsPerUser bounds a voucher's per_user_limit, and so an order's quantity.
	MaxUnitsPerUser = 10_000
)

// LongCall is the deadline of a call that reads a whole sale, period or installation: an audit, a statement or an erasure.
const LongCall = 10 * time.Minute
