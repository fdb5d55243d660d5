// Package expansion refuses compressed input that expands as no real data does, before it fills
// the memory.
package expansion

import (
	"fmt"
	"io"
	"sync/atomic"
)

// Up to FreeBytes, input may expand any number of times, and beyond that MaxRatio times. Logs and
// maps expand 3 to 20 times, and one row that is repeated without end 300 to 1,000 times.
const (
	FreeBytes = 256 << 20
	MaxRatio  = 250
)

// ErrTooLarge is the refusal.
var ErrTooLarge = fmt.Errorf("the file expands to more than the limit of %d times its size", MaxRatio)

// Mend is what to do about ErrTooLarge.
const Mend = "if it is sound, give it as uncompressed text"

// Check returns ErrTooLarge if so few stored bytes may not give so many.
func Check(stored, expanded int64) error {
	if expanded > FreeBytes && expanded/MaxRatio > stored {
		return ErrTooLarge
	}
	return nil
}

// Reader returns what expand makes of the stored bytes, and stops it when Check fails.
func Reader[R io.Reader](stored io.Reader, expand func(io.Reader) (R, error)) (io.Reader, error) {
	r := &reader{stored: Counter{Reader: stored}}
	var err error
	r.expanded.Reader, err = expand(&r.stored)
	return r, err
}

type reader struct{ stored, expanded Counter }

func (r *reader) Read(buffer []byte) (int, error) {
	if err := Check(r.stored.Bytes.Load(), r.expanded.Bytes.Load()); err != nil {
		return 0, err
	}
	return r.expanded.Read(buffer)
}

// Counter counts the bytes that are read.
type Counter struct {
	io.Reader
	Bytes atomic.Int64
}

func (c *Counter) Read(buffer []byte) (int, error) {
	n, err := c.Reader.Read(buffer)
	c.Bytes.Add(int64(n))
	return n, err
}
