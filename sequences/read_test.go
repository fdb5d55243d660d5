package sequences

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

func described(d *Data) string {
	var users []string
	for user := range d.Len() {
		users = append(users, d.User(user)+":"+strings.Join(d.Events(user), ","))
	}
	return strings.Join(users, " ")
}

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	must(io.WriteString(w, text))
	w.Close()
	return packed.String()
}

func TestLayouts(t *testing.T) {
	for _, c := range []struct{ name, text, want string }{
		{"a.seq", "\ufeffa  b\r\n\r\nb,c\td", "1:a,b 2: 3:b,c,d"},
		{"a.SEQ.gz", gzipped("a b\n"), "1:a,b"},
		{"standard input", gzipped("a b\nc\n"), "1:a,b 2:c"},
		{"standard input", "user;event\n7;a\n007;b\n7; c\n", "007:b 7:a,c"},
		{"a.txt", `{"user":"u","event":"a"}`, "u:a"},
		{"a.csv", "Event,User,Time\nb,u,2024-01-02\n,u,2024-01-03\na,u,2024-01-01\nd,u,2024-01-04\nc,u,2024-01-04\n", "u:a,b,,d,c"},
	} {
		if got := described(must(Read(t.Context(), strings.NewReader(c.text), c.name, ReadOptions{}))); got != c.want {
			t.Errorf("%s %q: got %q, want %q", c.name, c.text, got, c.want)
		}
	}
}

func TestBadLines(t *testing.T) {
	var ids strings.Builder
	for id := range MaxSymbols + 1 {
		fmt.Fprintln(&ids, id)
	}
	for text, want := range map[string]string{"a\nM\xfcller\n": "line 2: the text is not UTF-8", gzipped("a b c")[:15]: "cut off", ids.String(): "line 65001: there are more than"} {
		if _, err := Read(t.Context(), strings.NewReader(text), "a.seq", ReadOptions{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	data := must(Read(t.Context(), strings.NewReader("M\xfcller"), "a.seq", ReadOptions{Encoding: "windows-1252"}))
	if got := described(data); got != "1:Müller" {
		t.Errorf("got %q", got)
	}
}

func TestNoTransitionCrossesAGapOrAMissingEvent(t *testing.T) {
	const log = `user,time,event
u,2024-01-01 12:05,f
u,2024-01-01 10:00,a
u,2024-01-01 10:30,b
u,2024-01-01 10:31,
u,2024-01-01 10:32,c
u,2024-01-01 10:33,d
u,2024-01-01 12:00,e
`
	data := must(Read(t.Context(), strings.NewReader(log), "log.csv", ReadOptions{Gap: 30 * time.Minute}))
	model := must(Fit(t.Context(), data, Options{Model: Global}))
	var steps []string
	for _, step := range model.Bases(10)[0].Strongest {
		steps = append(steps, step.From+step.To)
	}
	if slices.Sort(steps); !slices.Equal(steps, []string{"ab", "cd", "ef"}) || !strings.Contains(data.Notes[0], "line 5") {
		t.Errorf("the transitions are %v, and the notes %q", steps, data.Notes)
	}
	if got := must(model.Score(t.Context(), data)).Table().Column("position").Wholes; !slices.Equal(got, []int64{7, 2, 5}) {
		t.Errorf("the scored positions are %v, want those of f, b and d", got)
	}
	e := must(Evaluate(t.Context(), data, EvaluateOptions{Split: time.Date(2024, 1, 1, 10, 33, 0, 0, time.UTC)}))
	if e.Transitions != 2 {
		t.Errorf("%d transitions are held out from 10:33, want 2", e.Transitions)
	}
}

func TestVisitsCutOffByTheEndOfTheLogDoNotCountAsEnded(t *testing.T) {
	log := bytes.NewBufferString("user,time,event\n")
	for user := range 100 {
		fmt.Fprintf(log, "old%d,2024-01-01 10:00,a\nold%[1]d,2024-01-01 10:01,b\nnew%[1]d,2024-01-01 12:00,a\n", user)
	}
	data := must(Read(t.Context(), log, "log.csv", ReadOptions{Gap: 30 * time.Minute}))
	if got := must(after(must(Fit(t.Context(), data, Options{Model: Global})), "a").Reach(Goal{End: true})); got > 0.01 {
		t.Errorf("a visit ends after a with chance %v, though none was seen to", got)
	}
}

func TestFoldersAndPatterns(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{
		"lines/1.seq": "a b\nc", "lines/2.seq.gz": gzipped("d\n"), "lines/_SUCCESS": "x",
		"rows/part-0": "user,event\nv,a\nu,b\n", "rows/part-1": "event,user\nc,v\n",
		"mixed/a.csv": "user,event\nu,a\n", "mixed/b.seq": "b",
	} {
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	for path, want := range map[string]string{"lines": "1:a,b 2:c 3:d", "rows": "u:b v:a,c", "*/*.seq": "1:a,b 2:c 3:b"} {
		if got := described(must(ReadFile(t.Context(), path, ReadOptions{}))); got != want {
			t.Errorf("%s: got %q, want %q", path, got, want)
		}
	}
	if _, err := ReadFile(t.Context(), "mixed", ReadOptions{}); err == nil || !strings.Contains(err.Error(), "not both tables") {
		t.Errorf("a folder of both kinds gives %v", err)
	}
}
