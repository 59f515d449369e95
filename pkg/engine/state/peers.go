package state

import (
	"cmp"
	"slices"
)

// fewRows is how many rows of a client are quicker to search than to index.
const fewRows = 64

type peer struct {
	address uint32
	port    uint16
}

// peerIndex has, for each address and port, the orders of a client's connects from it. Thousands of devices may share one id.
type peerIndex map[peer][]int64

// before is the index of the newest session before another that may have a row's address and port, or -1.
func (p *peerIndex) before(h *History, index int, of Row) int {
	if len(h.Rows) <= fewRows || index == 0 {
		return index - 1
	}
	if *p == nil {
		*p = indexPeers(h.Rows)
	}
	orders := (*p)[peer{of.address, of.port}]
	count, _ := slices.BinarySearch(orders, h.Sessions[index-1].order+1)
	if count == 0 {
		return -1
	}
	return min(h.after(orders[count-1]), index) - 1
}

func indexPeers(rows []Row) peerIndex {
	index := peerIndex{}
	for _, row := range rows {
		if from := (peer{row.address, row.port}); row.IsConnect() {
			index[from] = append(index[from], cmp.Or(row.stamp.millis(), row.At()))
		}
	}
	for _, orders := range index {
		slices.Sort(orders)
	}
	return index
}
