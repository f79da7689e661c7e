package redisserver

import (
	"context"
	"fmt"
	"path/filepath"
	"strconv"

	"github.com/seckill/seckill/internal/local/process"
)

const (
	clusterSize = 3
	hashSlots   = 16384
)

// Cluster is a Redis Cluster of three masters without replicas. While one is
// down, the others go on serving their own slots.
type Cluster struct {
	Nodes Group
}

// StartCluster runs the nodes in dir, which must not have held any before, and
// waits until each knows where every slot is.
func StartCluster(ctx context.Context, dir string) (*Cluster, error) {
	c := &Cluster{}
	if err := c.form(ctx, dir); err != nil {
		c.Stop()
		return nil, err
	}
	return c, nil
}

func (c *Cluster) form(ctx context.Context, dir string) error {
	for i := range clusterSize {
		busPort, err := process.FreePort()
		if err != nil {
			return err
		}
		node, err := Start(ctx, Config{Dir: filepath.Join(dir, fmt.Sprint("node-", i+1)), Args: []string{
			"--cluster-enabled", "yes",
			"--cluster-port", strconv.Itoa(busPort),
			"--cluster-require-full-coverage", "no",
		}})
		if err != nil {
			return err
		}
		earlier := c.Nodes
		c.Nodes = append(c.Nodes, node)

		firstSlot, lastSlot := i*hashSlots/clusterSize, (i+1)*hashSlots/clusterSize-1
		if err := node.do(ctx, "CLUSTER", "ADDSLOTSRANGE", firstSlot, lastSlot).Err(); err != nil {
			return err
		}
		for _, peer := range earlier {
			if err := peer.do(ctx, "CLUSTER", "MEET", "127.0.0.1", node.Port(), busPort).Err(); err != nil {
				return err
			}
		}
	}
	if err := c.Nodes.await(ctx, fmt.Sprint("cluster_slots_ok:", hashSlots), "CLUSTER", "INFO"); err != nil {
		return err
	}
	return c.Nodes.await(ctx, "cluster_state:ok", "CLUSTER", "INFO")
}

// Addrs returns the nodes' addresses.
func (c *Cluster) Addrs() []string { return c.Nodes.Addrs() }

// Stop ends all nodes.
func (c *Cluster) Stop() { c.Nodes.Stop() }
