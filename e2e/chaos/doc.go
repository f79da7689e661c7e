// Package chaos tests the promises under faults and overload, on the real binaries.
//
// Its parts are in internal: rig runs the deployment, fault breaks it, workload
// calls it, and checker judges the result. docs/how-it-works/reliability.md tells what it shows.
//
// make overload fails unless:
//
//   - 20,000 callers who honour RetryInfo store over 70% of the orders a second that 1,024 do, while every payment and
//     health check succeeds;
//   - a sale keeps half its rate while as many callers again ask for a million distinct unknown vouchers;
//   - with a million orders stored, a sale keeps half its rate beside 64 auditors, and beside 48 listers who give up
//     after 500 ms, while GetOrder and PayOrder succeed;
//   - 8,000 watchers that have stopped reading are dropped, and leave voucher-svc under 300 MiB;
//   - another voucher's unit is on sale again within 1 s while 100,000 orders expire;
//   - a sale of 100,000 orders is cancelled within 30 s, while no purchase of another fails;
//   - a draw of a million entrants places its 10,000 orders within 60 s, or in 20 sizes within 10 s, in under 300 MiB;
//     a returned unit is offered within 1 s; and reading one's place takes at most 1.2 times as long as among 1,000;
//   - beside callers who ask for their places in 20 old draws of a million, a new draw makes its offers within 5 s;
//   - one buyer gets 16 HTTP streams, however many they ask for, and other buyers still get theirs;
//   - among 100,000 vouchers, 64 visitors' lists make an audit take at most three times as long;
//   - no replica's memory reaches 400 MiB.
package chaos
