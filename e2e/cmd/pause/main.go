// Command pause holds a pod's namespaces open. It stands in for Kubernetes' own
// pause image, which a cluster with no route out cannot pull.
package main

import (
	"context"
	"os/signal"
	"syscall"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	defer stop()
	<-ctx.Done()
}
