package customers

import (
	"github.com/habitcast/habitcast/internal/lasso"
	"github.com/habitcast/habitcast/internal/vec"
)

// block is the regression's rows for a few customers: one row for each interval of constant state,
// with its length in days as the exposure. Only the changes from row to row are stored.
type block struct {
	lasso.Steps
	Starts    []int32 // of each row, in seconds from the start of the design's first day
	Responses []response
	// Firsts are responses that were known by the start of their customer's first row, and point to it.
	Firsts []response
	Stays  []stay
	// silences holds posterior.silence for each stay and response, if the block has been listened to.
	silences [][fates]float32
}

func (b block) with(silences [][fates]float32) *block {
	b.silences = silences
	return &b
}

// response is an event to be predicted from the state of its row.
type response struct {
	Row    int32
	Size   float32
	Kind   uint16
	Priced bool
}

// stay is one customer's part of a block. It starts where the previous one ends.
type stay struct {
	User                           string
	Customer                       int32 // the customer's place in the shard
	Rows, Steps, Responses, Firsts int32 // where each of these ends
}

// before returns the stay before the given one, whose ends are where the given one starts.
func (b *block) before(index int) stay {
	if index == 0 {
		return stay{}
	}
	return b.Stays[index-1]
}

func (b *block) responses(index int) []response {
	return b.Responses[b.before(index).Responses:b.Stays[index].Responses]
}

func (b *block) firsts(index int) []response {
	return b.Firsts[b.before(index).Firsts:b.Stays[index].Firsts]
}

// countStays counts the customers in every stride-th block.
func countStays(blocks []*block, stride int) (stays int) {
	for i := 0; i < len(blocks); i += stride {
		stays += len(blocks[i].Stays)
	}
	return stays
}

// separate returns the steps of each stay on their own, starting from features of zero.
func (b *block) separate(columns int) []vec.Steps {
	cursor, parts := b.Cursor(columns), make([]vec.Steps, len(b.Stays))
	for index, stay := range b.Stays {
		parts[index] = cursor.Rows(int(b.before(index).Rows), int(stay.Rows))
	}
	return parts
}
