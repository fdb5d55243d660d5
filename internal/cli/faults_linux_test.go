package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// writingCommand would write far more rows than any test waits for.
func writingCommand(ctx context.Context, shell, output string) *exec.Cmd {
	return exec.CommandContext(ctx, "sh", "-c", shell+`exec habitcast sequences predict "$0" - --top 8 -o "$1"`, sampleFile("release1/global.model"), output)
}

func manyUsers(count int) io.Reader {
	rows := bytes.NewBufferString("user,time,event\n")
	for user := range count {
		fmt.Fprintf(rows, "u%d,2024-01-01,home\n", user)
	}
	return rows
}

func earlierOutput(t *testing.T, name string) (path string, check func()) {
	t.Helper()
	path = filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte("earlier"), 0o600); err != nil {
		t.Fatal(err)
	}
	return path, func() {
		content, _ := os.ReadFile(path)
		if files, _ := os.ReadDir(filepath.Dir(path)); string(content) != "earlier" || len(files) != 1 {
			t.Errorf("%s has %d bytes, among %v", name, len(content), files)
		}
	}
}

// isWriting reports whether a process has put bytes into a file of the folder.
func isWriting(process int, folder string) bool {
	handles, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", process))
	for _, handle := range handles {
		target, _ := os.Readlink(handle)
		if info, err := os.Stat(handle); err == nil && strings.HasPrefix(target, folder) && info.Size() > 0 {
			return true
		}
	}
	return false
}

func TestASignalDuringAWriteLeavesOnlyTheEarlierFile(t *testing.T) {
	skipUnlessSlow(t)
	if file, err := os.OpenFile(t.TempDir(), os.O_WRONLY|unix.O_TMPFILE, 0o600); err != nil {
		t.Skip("the file system has no files without a name")
	} else {
		file.Close()
	}
	for signal, want := range map[syscall.Signal]string{syscall.SIGKILL: "signal: killed", syscall.SIGINT: "exit status 1", syscall.SIGTERM: "exit status 1"} {
		path, check := earlierOutput(t, "out.jsonl.gz")
		command := writingCommand(t.Context(), "", path)
		command.Stdin = manyUsers(60_000)
		if err := command.Start(); err != nil {
			t.Fatal(err)
		}
		ended := make(chan error, 1)
		go func() { ended <- command.Wait() }()
		for len(ended) == 0 && !isWriting(command.Process.Pid, filepath.Dir(path)) {
			time.Sleep(time.Millisecond)
		}
		if err := errors.Join(command.Process.Signal(signal), <-ended); fmt.Sprint(err) != want {
			t.Errorf("%v: got %v", signal, err)
		}
		check()
	}
}

// A limit on the size of files fails a write as a full disk does.
func TestAFullDiskLeavesOnlyTheEarlierFile(t *testing.T) {
	for _, name := range []string{"out.csv", "out.jsonl.gz", "out.parquet", "out.xlsx"} {
		path, check := earlierOutput(t, name)
		command := writingCommand(t.Context(), "ulimit -f 1; ", path)
		command.Stdin = manyUsers(500)
		if output, _ := command.CombinedOutput(); command.ProcessState.ExitCode() != exitFailed || !bytes.Contains(output, []byte("cannot write "+path+": file too large")) {
			t.Errorf("%s: got %s", name, output)
		}
		check()
	}
}
