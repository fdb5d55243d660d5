package atomicfile_test

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/habitcast/habitcast/internal/atomicfile"
)

func writeLater(w io.Writer) error {
	_, err := io.WriteString(w, "later")
	return err
}

func earlierFile(t *testing.T) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "out")
	if err := os.WriteFile(path, []byte("earlier"), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestAFailureOrCancellationLeavesOnlyTheEarlierFile(t *testing.T) {
	path := earlierFile(t)
	for want, failure := range map[error]error{io.ErrShortWrite: io.ErrShortWrite, context.Canceled: nil} {
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		err := atomicfile.Write(ctx, path, func(w io.Writer) error {
			_, err := w.Write(make([]byte, 1<<20))
			return errors.Join(err, failure)
		})
		content, _ := os.ReadFile(path)
		files, _ := os.ReadDir(filepath.Dir(path))
		if !errors.Is(err, want) || string(content) != "earlier" || len(files) != 1 {
			t.Errorf("got %v, %d bytes and %d files", err, len(content), len(files))
		}
	}
}

func TestLinksAndPermissionsAreKept(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs links and Unix permissions")
	}
	path := earlierFile(t)
	link := filepath.Join(t.TempDir(), "link")
	if err := errors.Join(os.Symlink(path, link), atomicfile.Write(t.Context(), link, writeLater)); err != nil {
		t.Fatal(err)
	}
	content, _ := os.ReadFile(path)
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 || string(content) != "later" {
		t.Errorf("got %v, %q, %v", info, content, err)
	}
}

func TestCheck(t *testing.T) {
	folder := t.TempDir()
	if atomicfile.Check(folder) == nil || atomicfile.Check(filepath.Join(folder, "absent", "out")) == nil {
		t.Error("a path that cannot be written passed")
	}
	err := atomicfile.Check(filepath.Join(folder, "out"))
	if files, _ := os.ReadDir(folder); err != nil || len(files) > 0 {
		t.Errorf("got %v and %v", err, files)
	}
	if !atomicfile.IsStream(os.DevNull) || atomicfile.IsStream(earlierFile(t)) {
		t.Error("a device and a file were not told apart")
	}
}
