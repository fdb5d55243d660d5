// Package lazy holds values that are worked out when they are first needed.
package lazy

import "sync"

// Value is sync.OnceValue as a field. Unlike a function it can be sent to another process, which
// then works the value out for itself.
type Value[T any] struct {
	once  sync.Once `wire:"-"`
	value T         `wire:"-"`
}

// Get returns what build returned on the first call.
func (v *Value[T]) Get(build func() T) T {
	v.once.Do(func() { v.value = build() })
	return v.value
}
