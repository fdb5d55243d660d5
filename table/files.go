package table

import (
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Files returns the files that a path stands for, in the order in which they are read.
//
// A file, and "-", stand for themselves. A folder stands for the files in it and in its subfolders,
// and a pattern of [filepath.Match] for the files and folders that it matches. Left out are empty
// files, names that start with a dot or an underscore, checksums, and what desktops leave behind.
func Files(path string) ([]string, error) {
	info, err := os.Stat(path)
	var roots []string
	switch {
	case path == "-" || err == nil && !info.IsDir():
		return []string{path}, nil
	case err == nil:
		roots = []string{path}
	case !isPattern(path):
		return nil, explain(path, err)
	default:
		if roots, err = filepath.Glob(path); err != nil {
			return nil, &Error{File: path, Problem: "this is neither a file nor a valid pattern", Mend: "check the path", cause: err}
		}
		roots = slices.DeleteFunc(roots, func(root string) bool { return !matchesPattern(path, root) })
	}
	var files []string
	for _, root := range roots {
		if files, err = appendFiles(files, root); err != nil {
			return nil, err
		}
	}
	if len(files) == 0 {
		return nil, &Error{File: path, Problem: "there is no file with data here", Mend: "check the path", cause: fs.ErrNotExist}
	}
	slices.Sort(files)
	return files, nil
}

// WouldRead reports whether the file, which need not exist yet, belongs to the folder or pattern at
// path, so that a reading of path would take it for data.
func WouldRead(path, file string) bool {
	folder, err := os.Stat(path)
	if err == nil && !folder.IsDir() || err != nil && !isPattern(path) {
		return false
	}
	pattern, patternErr := filepath.Abs(path)
	file, fileErr := filepath.Abs(file)
	for ; errors.Join(patternErr, fileErr) == nil; file = filepath.Dir(file) {
		if info, err := os.Stat(file); err == nil && os.SameFile(info, folder) || folder == nil && matchesPattern(pattern, file) {
			return true
		}
		if file == filepath.Dir(file) || isClutter(filepath.Base(file)) {
			break
		}
	}
	return false
}

func isPattern(path string) bool { return strings.ContainsAny(path, "*?[") }

// matchesPattern lets a wildcard match clutter only where the pattern itself looks like clutter, as
// a shell does with hidden files.
func matchesPattern(pattern, path string) bool {
	return slices.EqualFunc(pathNames(pattern), pathNames(path), func(wanted, name string) bool {
		matched, _ := filepath.Match(wanted, name) // A bad pattern matches nothing.
		return wanted == name || matched && (isClutter(wanted) || !isClutter(name))
	})
}

func pathNames(path string) []string {
	return strings.Split(filepath.Clean(path), string(filepath.Separator))
}

func isClutter(name string) bool {
	name = strings.ToLower(name)
	return slices.ContainsFunc([]string{".", "_", "~$"}, func(start string) bool { return strings.HasPrefix(name, start) }) ||
		slices.ContainsFunc([]string{".crc", "$folder$", ":zone.identifier", "~"}, func(end string) bool { return strings.HasSuffix(name, end) }) ||
		name == "thumbs.db" || name == "desktop.ini"
}

// appendFiles follows symbolic links, which filepath.WalkDir does not.
func appendFiles(files []string, path string) ([]string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, explain(path, err)
	}
	if !info.IsDir() {
		if info.Size() > 0 {
			files = append(files, path)
		}
		return files, nil
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return nil, explain(path, err)
	}
	for _, entry := range entries {
		if !isClutter(entry.Name()) {
			if files, err = appendFiles(files, filepath.Join(path, entry.Name())); err != nil {
				return nil, err
			}
		}
	}
	return files, nil
}

// partition is a folder such as event=email, to which Spark, Hive and DuckDB move a column.
type partition struct{ header, value string }

func partitionsOf(file string) (partitions []partition) {
	for _, name := range pathNames(filepath.Dir(file)) {
		header, escaped, found := strings.Cut(name, "=")
		if value, err := url.PathUnescape(escaped); found && err == nil {
			if value == "__HIVE_DEFAULT_PARTITION__" {
				value = ""
			}
			partitions = append(partitions, partition{header, value})
		}
	}
	return partitions
}
