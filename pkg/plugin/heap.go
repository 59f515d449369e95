package plugin

import (
	"os"
	"runtime/debug"
	"sync"
)

// workingBytes is the memory that questions may take besides the caches before garbage is collected more often.
const workingBytes = 160 << 20

// caches is the sum of the open data sources' budgets.
var caches struct {
	sync.Mutex
	bytes int64
}

// budgetCache moves the runtime's soft limit, without which it lets the heap grow to twice what the caches hold.
func budgetCache(change int64) {
	caches.Lock()
	defer caches.Unlock()
	if caches.bytes += change; os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(caches.bytes + workingBytes)
	}
}
