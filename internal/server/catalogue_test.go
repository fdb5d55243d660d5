package server

import (
	"bytes"
	"context"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func readFixture(t *testing.T, name string) []byte {
	t.Helper()
	file, err := os.ReadFile(fixture(name))
	if err != nil {
		t.Fatal(err)
	}
	return file
}

// replace swaps a file as the commands do, or removes it.
func replace(t *testing.T, path string, contents []byte) {
	t.Helper()
	var err error
	if contents == nil {
		err = os.Remove(path)
	} else if err = os.WriteFile(path+".new", contents, 0o600); err == nil {
		err = os.Rename(path+".new", path)
	}
	if err != nil {
		t.Fatal(err)
	}
}

// twoVersions returns two models, and the answer of each from a path that is left holding the second.
func twoVersions(t *testing.T) (path string, files [][]byte, answers []string) {
	t.Helper()
	path, files = filepath.Join(t.TempDir(), "live.model"), [][]byte{readFixture(t, "global.model"), readFixture(t, "simplicial.model")}
	for _, file := range files {
		replace(t, path, file)
		answers = append(answers, ask(newServer(t, Options{}, path), predictPath, nextAction).Body.String())
	}
	if answers[0] == answers[1] {
		t.Fatal("the versions cannot be told apart")
	}
	return path, files, answers
}

func TestNoRequestFailsDuringReloads(t *testing.T) {
	path, files, answers := twoVersions(t)
	s := newServer(t, Options{}, path)
	ctx, stop := context.WithCancel(t.Context())
	var callers sync.WaitGroup
	defer callers.Wait()
	defer stop()
	for range 2 {
		callers.Go(func() {
			for ctx.Err() == nil {
				if got := ask(s, predictPath, nextAction).Body.String(); !slices.Contains(answers, got) {
					t.Errorf("got %s", got)
					return
				}
			}
		})
	}
	for round := range 6 {
		replace(t, path, files[round%2][:100])
		s.catalogue.reload()
		replace(t, path, files[round%2])
		s.catalogue.reload()
		expect(t, ask(s, predictPath, nextAction), http.StatusOK, answers[round%2])
	}
}

func TestADamagedFileLeavesTheEarlierModel(t *testing.T) {
	path, files, answers := twoVersions(t)
	altered := bytes.Clone(files[0])
	altered[len(altered)/2] ^= 1
	synctest.Test(t, func(t *testing.T) {
		s := newServer(t, Options{}, path)
		go s.catalogue.watch(t.Context())
		const aLook = 1001 * time.Millisecond
		for _, damaged := range [][]byte{files[0][:len(files[0])-1], altered, {}, []byte("user,time\n"), readFixture(t, "clusters.model"), nil} {
			replace(t, path, damaged)
			time.Sleep(aLook)
			expect(t, ask(s, predictPath, nextAction), http.StatusOK, answers[1])
			expect(t, ask(s, modelsPath, ""), http.StatusOK, `"problem":`)
			expect(t, ask(s, "/metrics", ""), http.StatusOK, `habitcast_model_stale{model="live.model"} 1`)
			expect(t, ask(s, "/", ""), http.StatusOK, "the earlier model goes on answering")
		}
		replace(t, path, files[0])
		time.Sleep(aLook)
		expect(t, ask(s, predictPath, nextAction), http.StatusOK, answers[0])
		expect(t, ask(s, "/metrics", ""), http.StatusOK, `habitcast_model_stale{model="live.model"} 0`)
	})
}

func TestRequestsChooseAModelByName(t *testing.T) {
	s := newServer(t, Options{}, fixture("global.model"), fixture("simplicial.model"), fixture("clusters.model"))
	expect(t, ask(s, predictPath, `{"model": "global.model", "history": []}`), http.StatusOK, `"model":"global.model"`)
	expect(t, ask(s, predictPath, nextAction), http.StatusUnprocessableEntity, "one of: global.model, simplicial.model")
	expect(t, ask(s, predictPath, `{"model": "clusters.model"}`), http.StatusNotFound, "one of: global.model, simplicial.model")
	expect(t, ask(s, "/v1/roads/eta", "{}"), http.StatusNotFound, "started without a road model")
}
