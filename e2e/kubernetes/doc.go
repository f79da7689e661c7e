// Package kubernetes restarts, scales and deletes Seckill's pods in mid-sale.
//
// Its tests have the build tag "kubernetes". `make e2e-kubernetes` runs them on a
// sealed cluster of their own, and docs/guides/deployment.md shows how to name another.
package kubernetes
