package webhook

// These let a test run the jobs by hand.

const (
	InFlight, RoundSize       = inFlight, roundSize
	LongestPause, GivenUpKept = longestPause, givenUpKept
)

var Deliver, Retry = (*Deliveries).deliver, (*Deliveries).retry
