package audit

import (
	"crypto/sha256"

	lru "github.com/hashicorp/golang-lru/v2"
)

// memory holds when each of a bounded number of things was last found out.
type memory struct {
	times *lru.Cache[[sha256.Size]byte, int64]
}

const memorySize = 1024

func newMemory() memory {
	times, _ := lru.New[[sha256.Size]byte, int64](memorySize) // The only error is for a size below 1.
	return memory{times}
}

func (m memory) note(key string, at int64) { m.times.Add(sha256.Sum256([]byte(key)), at) }

func (m memory) forget(key string) { m.times.Remove(sha256.Sum256([]byte(key))) }

func (m memory) when(key string) (at int64, found bool) {
	return m.times.Get(sha256.Sum256([]byte(key)))
}

// since reports whether the key was noted after a time.
func (m memory) since(key string, after int64) bool {
	at, found := m.when(key)
	return found && at > after
}
