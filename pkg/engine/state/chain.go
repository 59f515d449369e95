package state

import "slices"

// chain is a list of records in which each points to its client's one before. Its versions share their full chunks, so
// a question reads one version while the next is being made.
type chain struct {
	// chunks holds the places from base on. Those from first up to end are in use. No record has the place 0.
	chunks           [][]record
	base, first, end uint32
	// newest has the place of each client's newest record.
	newest []uint32
}

const chunkLength = 4096

func newChain() chain { return chain{base: chunkLength, first: chunkLength, end: chunkLength} }

func (c *chain) length() int { return int(c.end - c.first) }

func (c *chain) bytes() int64 {
	return int64(len(c.chunks)*chunkLength*recordBytes + 4*cap(c.newest))
}

func (c *chain) at(place uint32) *record {
	return &c.chunks[(place-c.base)/chunkLength][place%chunkLength]
}

// fork gives a version that can be changed, with the records before a place.
func (c chain) fork(end uint32) chain {
	c.newest = slices.Clone(c.newest)
	for client, place := range c.newest {
		for place >= end {
			place = c.at(place).previous
		}
		c.newest[client] = place
	}
	c.chunks, c.end = slices.Clone(c.chunks[:(end-c.base+chunkLength-1)/chunkLength]), end
	if end%chunkLength > 0 {
		c.chunks[len(c.chunks)-1] = slices.Clone(c.chunks[len(c.chunks)-1])
	}
	return c
}

// add takes a client's records in the order of time. One of the client 0, which is none, is only counted.
func (c *chain) add(client uint32, one record) {
	if c.end%chunkLength == 0 {
		c.chunks = append(c.chunks, make([]record, chunkLength))
	}
	if missing := int(client) + 1 - len(c.newest); missing > 0 {
		c.newest = append(c.newest, make([]uint32, missing)...)
	}
	if one.previous = c.newest[client]; client > 0 {
		c.newest[client] = c.end
	}
	*c.at(c.end) = one
	c.end++
}

// since gives a version without the records before a place.
func (c chain) since(first uint32) chain {
	gone := (first - c.base) / chunkLength
	c.chunks, c.base, c.first = slices.Clone(c.chunks[gone:]), c.base+gone*chunkLength, first
	return c
}

// newestOf is the place of a client's newest record. It is below first if there is none.
func (c *chain) newestOf(client uint32) uint32 {
	if int(client) >= len(c.newest) {
		return 0
	}
	return c.newest[client]
}

// owners gives the client of each record, from the first on.
func (c *chain) owners() []uint32 {
	owners := make([]uint32, c.length())
	for client, place := range c.newest {
		for ; place >= c.first; place = c.at(place).previous {
			owners[place-c.first] = uint32(client)
		}
	}
	return owners
}
