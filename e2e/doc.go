// Package e2e tests the services from outside: real binaries in separate
// processes, on real MySQL and Redis.
//
// Tests that load the machine run one at a time. The rest are parallel, and mostly wait.
package e2e
