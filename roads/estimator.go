package roads

import (
	"context"
	"slices"

	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/roads/network"
)

// estimator gives every link a distribution at every time.
type estimator interface {
	newReader() reader
	// reach is how many links away a sample still has an effect.
	reach() int
	// class is a number below classes. Links of one class with no sample in reach have the same paces.
	class(network.Link) int
}

// reader looks at one link at a time. It is not safe for concurrent use.
type reader interface {
	load(network.Link)
	// at returns the distribution for driving some metres of the link. It is valid until the next call.
	at(t weekTime, metres float64) Distribution
	// means gives those of a drive over the whole link, at the middle of each slot.
	means(*[slots]paceMeans)
}

// paceMeans holds the mean of a pace and that of its logarithm.
type paceMeans struct{ mean, meanLog float64 }

// eachLink calls visit in parallel with each index into links, and a reader that has loaded that link.
func eachLink(ctx context.Context, e estimator, links []network.Link, visit func(r reader, i int)) error {
	const batch = 512
	return shard.Each(ctx, shard.Ranges(len(links), batch), func(part shard.Range) error {
		r := e.newReader()
		for i := part.From; i < part.To; i++ {
			if i == part.From || links[i] != links[i-1] {
				r.load(links[i])
			}
			visit(r, i)
		}
		return nil
	})
}

// eachSample is eachLink for the links of samples in any order.
func eachSample(ctx context.Context, e estimator, samples []sample, visit func(r reader, i int)) error {
	order := make([]uint64, len(samples))
	for i, s := range samples {
		order[i] = uint64(s.Link)<<32 | uint64(i)
	}
	slices.Sort(order)
	links := make([]network.Link, len(order))
	for i, key := range order {
		links[i] = network.Link(key >> 32)
	}
	return eachLink(ctx, e, links, func(r reader, i int) { visit(r, int(uint32(order[i]))) })
}

// logDensities returns the log density of each sample's seconds.
func logDensities(ctx context.Context, e estimator, samples []sample) ([]float64, error) {
	scores := make([]float64, len(samples))
	return scores, eachSample(ctx, e, samples, func(r reader, i int) {
		s := samples[i]
		scores[i] = r.at(s.when(), float64(s.Metres)).LogDensity(s.Seconds)
	})
}
