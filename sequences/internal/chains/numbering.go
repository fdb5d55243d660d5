package chains

// numbering gives keys the numbers 0, 1, 2, … as they first come. Where there are few possible keys it
// looks them up in an array, which is several times faster than a map.
type numbering struct {
	keys []uint32
	// These hold each key's number plus one.
	dense  []int32
	sparse map[uint32]int32
}

func newNumbering(possibleKeys int) numbering {
	const mostDense = 1 << 18
	if possibleKeys <= mostDense {
		return numbering{dense: make([]int32, possibleKeys)}
	}
	return numbering{sparse: map[uint32]int32{}}
}

func (n *numbering) of(key uint32) int {
	if int(key) < len(n.dense) && n.dense[key] > 0 {
		return int(n.dense[key] - 1)
	}
	return n.lookUp(key)
}

func (n *numbering) lookUp(key uint32) int {
	if number := n.sparse[key]; number > 0 {
		return int(number - 1)
	}
	if n.keys = append(n.keys, key); n.sparse != nil {
		n.sparse[key] = int32(len(n.keys))
	} else {
		n.dense[key] = int32(len(n.keys))
	}
	return len(n.keys) - 1
}

// key packs a pair below Size².
func (a Alphabet) key(pair Pair) uint32 {
	return uint32(pair.From())*uint32(a.Size) + uint32(pair.To())
}

func (a Alphabet) pair(key uint32) Pair {
	return PairOf(Symbol(key/uint32(a.Size)), Symbol(key%uint32(a.Size)))
}
