// Package atomicfile replaces a file all at once, or not at all.
//
// It streams, and builds on Windows, which renameio offers only one at a time.
package atomicfile

import (
	"bufio"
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
		return explain(path, writeStream(path, write))
	}
	return explain(path, replace(ctx, path, write))
}

// Check reports whether Write could start, so that a bad path is found before long work.
func Check(path string) error {
	if IsStream(path) {
		return nil
	}
	file, _, err := createBeside(path)
	if err != nil {
		return explain(path, err)
	}
	return errors.Join(file.Close(), os.Remove(file.Name()))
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

func writeStream(path string, write func(io.Writer) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	return buffered(file, write)
}

func replace(ctx context.Context, path string, write func(io.Writer) error) error {
	file, target, err := createBeside(path)
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	defer file.Close()
	if err := buffered(file, write); err != nil {
		return err
	}
	if err := errors.Join(file.Sync(), file.Close(), ctx.Err()); err != nil {
		return err
	}
	return os.Rename(file.Name(), target)
}

func buffered(file *os.File, write func(io.Writer) error) error {
	buffer := bufio.NewWriterSize(file, 64<<10)
	if err := write(buffer); err != nil {
		return err
	}
	return buffer.Flush()
}

// createBeside creates a hidden file in the folder of target, which is where path leads.
func createBeside(path string) (file *os.File, target string, err error) {
	if target, err = filepath.EvalSymlinks(path); err != nil {
		target = path
	}
	earlier, statErr := os.Stat(target)
	permissions := fs.FileMode(0o666)
	if statErr == nil {
		if earlier.IsDir() {
			return nil, "", errors.New("it is a folder; give the name of a file")
		}
		permissions = earlier.Mode().Perm()
	}
	name := filepath.Join(filepath.Dir(target), ".habitcast-"+rand.Text()+".tmp")
	file, err = os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, permissions)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, "", fmt.Errorf("the folder %s does not exist; create it first", filepath.Dir(target))
	}
	if err == nil && statErr == nil {
		// This undoes the umask. A file system without permissions refuses, which does no harm.
		_ = file.Chmod(permissions)
	}
	return file, target, err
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
