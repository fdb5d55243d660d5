package server

import (
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"os"
	"slices"
	"sync"
	"sync/atomic"
)

// admission bounds the requests under way and the bytes of their bodies, and so the memory.
type admission struct {
	requests, bytes atomic.Int64
	limits          Limits
}

// admitted is the body of a request, and the room that it holds until it is released.
type admitted struct {
	text  []byte
	room  *admission
	taken int64
}

var spareBodies = sync.Pool{New: func() any { return new(admitted) }}

// admit reads the body of a request, if there is room for it.
func (a *admission) admit(r *http.Request) (*admitted, error) {
	// No web page can send this type to another site without asking first, as it can a form.
	if !isJSON(r.Header.Get("Content-Type")) || r.Header.Get("Content-Encoding") != "" {
		return nil, newProblem(http.StatusUnsupportedMediaType, "send uncompressed JSON, with the header Content-Type: application/json")
	}
	body := spareBodies.Get().(*admitted)
	body.room = a
	var err error = errBusy
	if a.requests.Add(1) <= mostRequests {
		err = body.read(r)
	}
	if err != nil {
		body.release()
		return nil, err
	}
	return body, nil
}

func isJSON(contentType string) bool {
	if contentType != jsonType {
		contentType, _, _ = mime.ParseMediaType(contentType)
	}
	return contentType == jsonType
}

// read takes room before it reads: for all of a body that states its size, and step by step for one that does not.
func (b *admitted) read(r *http.Request) error {
	const firstStep = 4 << 10
	size, limit := r.ContentLength, b.room.limits.BodyBytes
	if size < 0 {
		size = min(firstStep, limit)
	}
	for ; size <= limit; size = max(size+1, min(2*size, limit)) {
		if err := b.take(size); err != nil {
			return err
		}
		// Only a byte to spare shows whether the body ends here.
		b.text = slices.Grow(b.text, int(size)+1-len(b.text))
		for len(b.text) <= int(size) {
			count, err := r.Body.Read(b.text[len(b.text) : size+1])
			if b.text = b.text[:len(b.text)+count]; err != nil && len(b.text) <= int(size) {
				return b.endedBy(err)
			}
		}
	}
	return newProblem(http.StatusRequestEntityTooLarge, fmt.Sprintf("the body is past the limit of %d bytes; ask for less at a time", limit))
}

func (b *admitted) endedBy(err error) error {
	switch {
	case errors.Is(err, io.EOF):
		return nil
	case errors.Is(err, os.ErrDeadlineExceeded):
		return newProblem(http.StatusRequestTimeout, fmt.Sprintf("the body did not arrive within %v", b.room.limits.Time))
	}
	return newProblem(http.StatusBadRequest, "the body was cut off")
}

// take raises the room that the body holds to a size.
func (b *admitted) take(size int64) error {
	if size <= smallBody {
		return nil
	}
	if b.room.bytes.Add(size-b.taken) > largeBodies*b.room.limits.BodyBytes {
		b.room.bytes.Add(b.taken - size)
		return errBusy
	}
	b.taken = size
	return nil
}

func (b *admitted) release() {
	b.room.requests.Add(-1)
	b.room.bytes.Add(-b.taken)
	if cap(b.text) <= smallBody {
		*b = admitted{text: b.text[:0]}
		spareBodies.Put(b)
	}
}
