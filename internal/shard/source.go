package shard

// mapped is a source whose shards are made from those of another, each time they are loaded.
type mapped[S, T any] struct {
	from    Source[S]
	convert func(S) T
}

// Len returns the number of shards.
func (m mapped[S, T]) Len() int { return m.from.Len() }

// Load converts one shard.
func (m mapped[S, T]) Load(index int) (converted T, err error) {
	shard, err := m.from.Load(index)
	if err != nil {
		return converted, err
	}
	return m.convert(shard), nil
}

// Map returns the source that converts the shards of another.
func Map[S, T any](source Source[S], convert func(S) T) Source[T] {
	return mapped[S, T]{source, convert}
}

type strided[S any] struct {
	from   Source[S]
	stride int
}

func (s strided[S]) Len() int                  { return (s.from.Len() + s.stride - 1) / s.stride }
func (s strided[S]) Load(index int) (S, error) { return s.from.Load(index * s.stride) }

// Every returns the source of every stride-th shard of another.
func Every[S any](source Source[S], stride int) Source[S] { return strided[S]{source, stride} }
