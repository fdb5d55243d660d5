package sequences

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/sequences/internal/chains"
)

// builder makes data from users who come one by one. It numbers symbols as they come.
type builder struct {
	data    Data
	numbers map[string]chains.Symbol
	cutter  chains.Cutter
	shards  *shard.Builder[chains.Shard]
	users   *shard.Builder[[]string]
	// open has the names of the users in the cutter, if they have names.
	open []string
}

func newBuilder(ctx context.Context) *builder {
	return &builder{numbers: map[string]chains.Symbol{"": chains.Missing}, shards: shard.NewBuilder[chains.Shard](ctx), users: shard.NewBuilder[[]string](ctx)}
}

var errTooManySymbols = fmt.Errorf("there are more than %d kinds of event; check that events are kinds, such as page types, and not ids", MaxSymbols)

func (b *builder) number(name []byte) (chains.Symbol, error) {
	if number, known := b.numbers[string(name)]; known {
		return number, nil
	}
	clean := canonical(string(name))
	number, known := b.numbers[clean]
	if !known {
		if len(b.data.names) == MaxSymbols {
			return 0, errTooManySymbols
		}
		number, b.data.names = chains.Symbol(len(b.data.names)), append(b.data.names, clean)
	}
	b.numbers[string(name)], b.numbers[clean] = number, number
	return number, nil
}

// canonical spells a kind of event as package events does.
func canonical(name string) string { return norm.NFC.String(strings.TrimSpace(name)) }

// add copies the sequence of the next user.
func (b *builder) add(sequence chains.Sequence) error {
	if b.cutter.Add(sequence) {
		return b.cut()
	}
	return nil
}

func (b *builder) cut() error {
	s, users := b.cutter.Cut(), b.open
	if s.Len() == 0 {
		return nil
	}
	b.data.ends, b.open = append(b.data.ends, s.First+s.Len()), nil
	return errors.Join(b.shards.Add(s), b.users.Add(users))
}

func (b *builder) finish() (_ *Data, err error) {
	d := &b.data
	if err = b.cut(); err == nil {
		d.shards, err = b.shards.Set()
	}
	if err == nil {
		d.users, err = b.users.Set()
	}
	if err != nil {
		return nil, err
	}
	d.symbols = slices.Sorted(slices.Values(d.names))
	return new(*d), nil
}
