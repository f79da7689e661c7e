// Package gateway tests gateway-svc from outside, with Go's HTTP client, curl and Node.
package gateway
