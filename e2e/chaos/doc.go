// Package chaos tests the promises under faults and overload, on the real binaries.
//
// Its parts are in internal: rig runs the deployment, fault breaks it, workload
// calls it, and checker judges the result. docs/how-it-works/reliability.md tells what it shows.
package chaos
