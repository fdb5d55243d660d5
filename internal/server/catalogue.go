package server

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"
)

// catalogue holds the models. A request takes one once, and keeps it through any reload.
type catalogue struct {
	files []*modelFile
	log   *slog.Logger
}

// modelFile is a path, and the last good model that it held.
type modelFile struct {
	name, path string
	current    atomic.Pointer[model]
	// failure says why the file as it is now was not loaded.
	failure atomic.Pointer[string]
	// seen is the file at the last try, or nil if there was none. Only the watcher uses it.
	seen os.FileInfo
}

func openCatalogue(paths []string, log *slog.Logger) (*catalogue, error) {
	c := &catalogue{log: log}
	for _, path := range paths {
		file := &modelFile{name: strings.ToValidUTF8(filepath.Base(path), "_"), path: path}
		if slices.ContainsFunc(c.files, func(other *modelFile) bool { return other.name == file.name }) {
			return nil, fmt.Errorf("%w: two models are named %s, and requests choose a model by its file's name; rename or link one", ErrSetting, file.name)
		}
		if err := file.load(); err != nil {
			return nil, err
		}
		c.files = append(c.files, file)
	}
	for _, file := range c.files {
		c.logLoaded(file)
	}
	return c, nil
}

func (c *catalogue) logLoaded(file *modelFile) {
	m := file.current.Load()
	c.log.Info("loaded", "model", m.name, "kind", m.kind, "version", m.version)
}

func (f *modelFile) load() (err error) {
	// This comes before the reading, so that a file that is still being written is read again.
	if f.seen, err = os.Stat(f.path); err != nil {
		return err
	}
	if !f.seen.Mode().IsRegular() {
		return fmt.Errorf("%s is not a file; give the file that a fit command wrote with -o", f.path)
	}
	next, err := readModel(f.path, f.name)
	if err != nil {
		return fmt.Errorf("%s: %w", f.path, err)
	}
	if last := f.current.Load(); last != nil && last.kind != next.kind {
		return fmt.Errorf("%s now holds a %s model in place of a %s model; restart the server if that is meant", f.path, next.kind, last.kind)
	}
	f.current.Store(next)
	return nil
}

func (f *modelFile) problem() string {
	if failure := f.failure.Load(); failure != nil {
		return *failure
	}
	return ""
}

func (f *modelFile) changed() bool {
	now, err := os.Stat(f.path)
	if err != nil || f.seen == nil {
		return (err != nil) != (f.seen == nil)
	}
	return !os.SameFile(now, f.seen) || now.Size() != f.seen.Size() || !now.ModTime().Equal(f.seen.ModTime()) || now.Mode() != f.seen.Mode()
}

// watch polls, which also sees a swapped link and a file on another machine's disk.
func (c *catalogue) watch(ctx context.Context) {
	for ticks := time.Tick(time.Second); ; {
		select {
		case <-ticks:
			c.reload()
		case <-ctx.Done():
			return
		}
	}
}

func (c *catalogue) reload() {
	for _, file := range c.files {
		if !file.changed() {
			continue
		}
		if err := file.load(); err != nil {
			file.failure.Store(new(err.Error()))
			c.log.Warn("keeping the earlier model", "model", file.name, "error", err)
		} else {
			file.failure.Store(nil)
			c.logLoaded(file)
		}
	}
}

// choose returns the model of a name, or without a name the only one, among those that are an M.
func choose[M any](c *catalogue, name, noun string) (chosen *model, value M, err error) {
	names := make([]string, 0, 4)
	for _, file := range c.files {
		m := file.current.Load()
		if fitting, fits := m.value.(M); fits {
			if chosen, value, names = m, fitting, append(names, m.name); m.name == name {
				return chosen, value, nil
			}
		}
	}
	switch {
	case len(names) == 0:
		err = newProblem(http.StatusNotFound, "this server was started without a "+noun)
	case name != "":
		err = newProblem(http.StatusNotFound, fmt.Sprintf("there is no %s %q; set model to one of: %s", noun, name, strings.Join(names, ", ")))
	case len(names) > 1:
		err = fmt.Errorf("there is more than one %s; set model to one of: %s", noun, strings.Join(names, ", "))
	}
	return chosen, value, err
}
