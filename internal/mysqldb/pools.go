package mysqldb

import "errors"

// Pools divides a replica's connections, so that no kind of work can take those of another.
type Pools struct {
	// Sale is for purchases, payments and every other change that a caller waits for.
	Sale *Pool
	// Background is for the jobs.
	Background *Pool
	// Reads is for what a caller asks for by its key.
	Reads *Pool
	// Scans is the part of Reads for lists and audits. It gives way to a sale.
	Scans *Pool
	// MayBeSharded reports whether a unique key may hold on one shard only. It is known once a connection has been made.
	MayBeSharded func() bool
}

// OpenPools gives a fifth of the connections to Background, a fifth to Reads and the rest to Sale, and
// each at least one.
func OpenPools(config Config) (Pools, error) {
	if config.MaxConnections < 2 {
		return Pools{}, errors.New("--mysql-max-connections must be at least 2")
	}
	connector, err := config.servingConnector()
	if err != nil {
		return Pools{}, err
	}
	fifth := max((config.MaxConnections+2)/5, 1)
	lockers := lockersConnector{connector}
	sale, reads := NewPool(open(lockers, max(config.MaxConnections-2*fifth, 1))), NewPool(open(connector, fifth))
	return Pools{
		Sale:       sale,
		Background: NewPool(open(lockers, fifth)),
		Reads:      reads.Part(1),
		Scans:      reads.YieldingPart(0.5, sale),

		MayBeSharded: connector.onVitess,
	}, nil
}

// Close closes all the connections.
func (p Pools) Close() error {
	return errors.Join(p.Sale.db.Close(), p.Background.db.Close(), p.Reads.db.Close())
}
