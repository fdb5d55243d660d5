package cli

import (
	"bufio"
	"bytes"
	"encoding/json"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/habitcast/habitcast/table"
)

type jsonObject = map[string]any

const servedData = "../conformance/testdata"

func servedModel(name string) string { return filepath.Join(servedData, "release1", name) }

// startServing runs the command until the test ends, when SIGTERM must end it well.
func startServing(t *testing.T, models ...string) (url string) {
	t.Helper()
	command := exec.CommandContext(t.Context(), "habitcast", append([]string{"serve", "--listen", "127.0.0.1:0"}, models...)...)
	var log bytes.Buffer
	command.Env, command.Stderr = append(os.Environ(), tokenVariable+"="), &log
	command.Cancel = func() error { return command.Process.Signal(syscall.SIGTERM) }
	printed, _ := command.StdoutPipe()
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if _ = command.Wait(); !command.ProcessState.Success() {
			t.Errorf("the server ended with %v:\n%s", command.ProcessState, &log)
		}
	})
	line, err := bufio.NewReader(printed).ReadString('\n')
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(strings.TrimPrefix(line, "Serving on"))
}

func decodeJSON[T any](t *testing.T, text []byte) (value T) {
	t.Helper()
	if err := json.Unmarshal(text, &value); err != nil {
		t.Fatalf("%v in %.300s", err, text)
	}
	return value
}

func jsonLines(t *testing.T, text []byte) []jsonObject {
	t.Helper()
	return decodeJSON[[]jsonObject](t, []byte("["+strings.ReplaceAll(strings.TrimSpace(string(text)), "\n", ",")+"]"))
}

// servedRows returns the rows of a sample as a request would hold them.
func servedRows(t *testing.T, name string) []jsonObject {
	t.Helper()
	var text bytes.Buffer
	rows, err := table.ReadFile(t.Context(), filepath.Join(servedData, name), table.Schema{}, table.Options{})
	if err != nil || rows.Write(t.Context(), &text, table.JSONLines) != nil {
		t.Fatal(name, err)
	}
	return jsonLines(t, text.Bytes())
}

// sameAnswer is a request, and the command line that must agree with it.
type sameAnswer struct {
	// line lacks the model, and its word ROWS stands for a file of rows.
	line, model string
	rows        []jsonObject
	request     jsonObject
}

func sameAnswers(t *testing.T) []sameAnswer {
	t.Helper()
	events, visits, points, routes := servedRows(t, "events.csv"), servedRows(t, "visits.csv"), servedRows(t, "points.csv"), servedRows(t, "routes.csv")
	oneCustomer := slices.DeleteFunc(slices.Clone(events), func(row jsonObject) bool { return row["user"] != "c8" })
	oneUser := []jsonObject{{"user": "1", "event": "home"}, {"user": "1", "event": "unheard of"}, {"user": "1", "event": "search"}}
	history := []string{"home", "unheard of", "search"}
	twoUsers, histories := append(slices.Clone(oneUser), jsonObject{"user": "2", "event": "search"}), [][]string{history, {"search"}}
	const at, by = "2024-01-22T08:26:04", "2024-01-22T08:29"
	oneTrip := []jsonObject{{"trip": "1", "link": "L22", "time": at}, {"trip": "1", "link": "L23", "time": at}}
	queries := []jsonObject{
		{"query": "found", "from_lon": 13.4, "from_lat": 52.5, "to_lon": 13.406, "to_lat": 52.504, "risk": "p90"},
		{"query": "lost", "from_lon": 3, "from_lat": 48, "to_lon": 13.406, "to_lat": 52.504, "risk": "mean"},
	}
	return []sameAnswer{
		{"customers forecast ROWS --from 2024-04-29 --horizon 4w", "full.model", oneCustomer, jsonObject{"events": oneCustomer, "from": "2024-04-29", "horizon": "4w"}},
		{"customers forecast ROWS --from 2024-04-01 --horizon 10d --contacts none --discount 2 --seed 7", "full.model", events,
			jsonObject{"events": events, "from": "2024-04-01", "horizon": "10d", "contacts": []any{}, "discount": 2, "seed": 7}},
		{"customers assign ROWS --on 2024-04-22", "segment.model", events, jsonObject{"events": events, "on": "2024-04-22"}},
		{"customers assign ROWS --on 2024-04-29", "customer.model", events, jsonObject{"events": events, "on": "2024-04-29"}},
		{"sequences predict ROWS", "blend.model", oneUser, jsonObject{"history": history}},
		{"sequences predict ROWS --top 2", "blend.model", twoUsers, jsonObject{"histories": histories, "top": 2}},
		{"sequences predict ROWS --top 0", "simplicial.model", visits, jsonObject{"events": visits, "top": 0}},
		{"sequences predict ROWS --goal search --within 3", "blend.model", visits, jsonObject{"events": visits, "goal": "search", "within": 3}},
		{"sequences score ROWS", "blend.model", oneUser, jsonObject{"history": history}},
		{"sequences score ROWS", "blend.model", visits, jsonObject{"events": visits}},
		{"points score ROWS", "clusters.model", points[:1], jsonObject{"row": points[0]}},
		{"points score ROWS", "clusters.model", points, jsonObject{"rows": points}},
		{"points score ROWS", "density.model", points, jsonObject{"rows": points}},
		{"points score ROWS --percentiles 10,90", "conditional.model", points, jsonObject{"rows": points, "percentiles": []int{10, 90}}},
		{"roads eta ROWS --arrive-by " + by, "pooled.model", oneTrip, jsonObject{"links": []string{"L22", "L23"}, "depart": at, "arrive_by": by}},
		{"roads eta ROWS --quantiles 0.99", "pooled.model", routes, jsonObject{"routes": routes, "quantiles": []float64{0.99}}},
		{"roads route --from 13.4,52.5 --to 13.406,52.504 --via 13.403,52.5,1m --arrive-by " + by, "pooled.model", nil,
			jsonObject{"from": []float64{13.4, 52.5}, "to": "13.406,52.504", "via": []string{"13.403,52.5,1m"}, "arrive_by": by}},
		{"roads route ROWS --depart " + at, "pooled.model", queries, jsonObject{"queries": queries, "depart": at}},
	}
}

// byCommand returns the table that the command writes, and the summary if the server gives one too.
func (c sameAnswer) byCommand(t *testing.T) (rows []jsonObject, summary jsonObject) {
	t.Helper()
	input, output := filepath.Join(t.TempDir(), "in.jsonl"), filepath.Join(t.TempDir(), "out.jsonl")
	var text, stdout, stderr bytes.Buffer
	for _, row := range c.rows {
		_ = json.NewEncoder(&text).Encode(row) // They came from JSON.
	}
	if err := os.WriteFile(input, text.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
	args := append(slices.Insert(strings.Fields(c.line), 2, servedModel(c.model)), "-o", output)
	if c.rows != nil {
		args[3] = input
	}
	if args[0] == "customers" || args[1] == "route" {
		args = append(args, "--json")
	}
	if Run(t.Context(), args, nil, &stdout, &stderr) != exitDone {
		t.Fatal(&stderr)
	}
	if args[1] == "route" {
		return decodeJSON[struct{ Routes []jsonObject }](t, stdout.Bytes()).Routes, nil
	} else if args[0] == "customers" {
		summary = decodeJSON[jsonObject](t, stdout.Bytes())
	}
	written, _ := os.ReadFile(output) // Without it, no rows are found.
	return jsonLines(t, written), summary
}

func TestTheServerAnswersAsTheCommandsDo(t *testing.T) {
	cases, models := sameAnswers(t), map[string]bool{}
	for _, c := range cases {
		models[servedModel(c.model)] = true
	}
	url := startServing(t, slices.Sorted(maps.Keys(models))...)
	for _, c := range cases {
		t.Run(c.line, func(t *testing.T) {
			c.request["model"] = c.model
			body, _ := json.Marshal(c.request)
			response, err := http.Post(url+"v1/"+strings.Join(strings.Fields(c.line)[:2], "/"), "application/json", bytes.NewReader(body))
			if err != nil {
				t.Fatal(err)
			}
			defer response.Body.Close()
			var got struct {
				Rows    []jsonObject
				Summary jsonObject
				Detail  string
			}
			if err := json.NewDecoder(response.Body).Decode(&got); err != nil || len(got.Rows) == 0 {
				t.Fatal("no rows:", got.Detail, err)
			}
			if rows, summary := c.byCommand(t); !reflect.DeepEqual(got.Rows, rows) || !reflect.DeepEqual(got.Summary, summary) {
				t.Errorf("the server gave\n%v\n%v\nand the command\n%v\n%v", got.Rows, got.Summary, rows, summary)
			}
		})
	}
}
