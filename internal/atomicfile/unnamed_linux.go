package atomicfile

import (
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"golang.org/x/sys/unix"
)

// create opens a file that has no name until link is called, so that a kill leaves nothing behind.
// Some file systems, such as NFS, have no such files.
func create(name string, permissions fs.FileMode) (file *os.File, link func() error, err error) {
	if file, err = os.OpenFile(filepath.Dir(name), os.O_WRONLY|unix.O_TMPFILE, permissions); err != nil {
		return createNamed(name, permissions)
	}
	handle := "/proc/self/fd/" + strconv.Itoa(int(file.Fd()))
	if _, err := os.Stat(handle); err != nil {
		file.Close()
		return createNamed(name, permissions)
	}
	return file, func() error { return unix.Linkat(unix.AT_FDCWD, handle, unix.AT_FDCWD, name, unix.AT_SYMLINK_FOLLOW) }, nil
}
