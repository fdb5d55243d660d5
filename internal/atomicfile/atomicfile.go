// Package atomicfile replaces a file all at once, or not at all.
//
// It streams, and builds on Windows, which renameio offers only one at a time.
package atomicfile

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Write gives write a new file beside path, and renames it to path once it is safely stored. The
// file keeps the permissions of an earlier one, and a link keeps pointing to it. Devices and pipes
// are written in place.
func Write(ctx context.Context, path string, write func(io.Writer) error) error {
	if IsStream(path) {
		return explain(path, writeStream(ctx, path, write))
	}
	return explain(path, replace(ctx, path, write))
}

// Check reports whether Write could start, so that a bad path is found before long work.
func Check(path string) error {
	if IsStream(path) {
		return nil
	}
	d, err := newDraft(path)
	if err == nil {
		d.discard()
	}
	return explain(path, err)
}

// IsStream reports whether path is a device, a pipe or an open descriptor. /dev/stdout is one even
// when it leads to a regular file.
func IsStream(path string) bool {
	if path == "/dev/stdout" || path == "/dev/stderr" || strings.HasPrefix(path, "/dev/fd/") || strings.HasPrefix(path, "/proc/self/fd/") {
		return true
	}
	info, err := os.Stat(path)
	return err == nil && !info.Mode().IsRegular() && !info.IsDir()
}

func writeStream(ctx context.Context, path string, write func(io.Writer) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	return buffered(ctx, file, write)
}

func replace(ctx context.Context, path string, write func(io.Writer) error) error {
	d, err := newDraft(path)
	if err != nil {
		return err
	}
	defer d.discard()
	if err := buffered(ctx, d.file, write); err != nil {
		return err
	}
	if err := cmp.Or(d.file.Sync(), d.link(), d.file.Close(), ctx.Err()); err != nil {
		return err
	}
	return os.Rename(d.name, d.target)
}

func buffered(ctx context.Context, file *os.File, write func(io.Writer) error) error {
	buffer := bufio.NewWriterSize(cancellable{ctx, file}, 64<<10)
	if err := write(buffer); err != nil {
		return err
	}
	return buffer.Flush()
}

// cancellable stops a writer that takes no context, such as a model's Save.
type cancellable struct {
	ctx  context.Context
	file *os.File
}

func (c cancellable) Write(data []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.file.Write(data)
}

// draft is a new file in the folder of its target, which is where the user's path leads.
type draft struct {
	file *os.File
	// link makes sure that the file has its hidden name.
	link         func() error
	name, target string
}

func newDraft(path string) (d draft, err error) {
	if d.target, err = filepath.EvalSymlinks(path); err != nil {
		d.target = path
	}
	earlier, statErr := os.Stat(d.target)
	permissions := fs.FileMode(0o666)
	if statErr == nil {
		if earlier.IsDir() {
			return d, errors.New("it is a folder; give the name of a file")
		}
		permissions = earlier.Mode().Perm()
	}
	d.name = filepath.Join(filepath.Dir(d.target), ".habitcast-"+rand.Text()+".tmp")
	d.file, d.link, err = create(d.name, permissions)
	if errors.Is(err, fs.ErrNotExist) {
		return d, fmt.Errorf("the folder %s does not exist; create it first", filepath.Dir(d.target))
	}
	if err == nil && statErr == nil {
		// This undoes the umask. A file system without permissions refuses, which does no harm.
		_ = d.file.Chmod(permissions)
	}
	return d, err
}

func createNamed(name string, permissions fs.FileMode) (file *os.File, link func() error, err error) {
	file, err = os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, permissions)
	return file, func() error { return nil }, err
}

func (d draft) discard() {
	d.file.Close()
	os.Remove(d.name)
}

// explain names the user's path in place of the temporary one.
func explain(path string, err error) error {
	if err == nil {
		return nil
	}
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	}
	return fmt.Errorf("cannot write %s: %w", path, err)
}
