// Package quota keeps one holder from taking all of something, such as a server's streams.
package quota

import "sync"

// Quota counts what each holder has. Its zero value is ready.
type Quota struct {
	mu   sync.Mutex
	held map[string]int
}

// Take gives the holder one more, unless they are at the limit.
func (q *Quota) Take(holder string, limit int) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.held[holder] >= limit {
		return false
	}
	if q.held == nil {
		q.held = map[string]int{}
	}
	q.held[holder]++
	return true
}

// Release undoes one Take.
func (q *Quota) Release(holder string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.held[holder]--
	if q.held[holder] == 0 {
		delete(q.held, holder)
	}
}
