package browser

import (
	"bufio"
	"bytes"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// folder holds the command, its inputs, and what the lines of reportLines made of them.
var folder string

// reportLines draw every report, and leave a model of each kind.
var reportLines = []string{
	"customers fit events.csv --stimuli email,catalog -o shop.model",
	"customers evaluate events.csv --stimuli email,catalog",
	"customers forecast shop.model events.csv --horizon 4w",
	"customers effects shop.model events.csv --horizon 4w",
	"customers plan shop.model events.csv segment.yaml -o quarter.plan",
	"customers compare shop.model events.csv segment.yaml customer.yaml",
	"sequences fit visits.csv -o clicks.model",
	"sequences evaluate visits.csv --components 2 --folds 2",
	"sequences profile clicks.model visits.csv",
	"points cluster points.csv -o clusters.model",
	"roads fit network.csv samples.csv -o roads.model",
	"roads evaluate network.csv samples.csv",
	"roads link roads.model L22",
	"roads route roads.model --from 13.4,52.5 --to 13.406,52.504 --arrive-by 2024-01-22T09:00",
}

func commandOf(line string) string { return strings.Join(strings.Fields(line)[:2], " ") }

// awkward gives the samples names that are long, cannot be broken, and look like markup.
var awkward = strings.NewReplacer(
	"search", "</script><marquee>search_results_for_the_autumn_and_winter_collection",
	"purchase", "<marquee>purchase_in_the_shop_or_by_the_app_without_a_coupon",
	"x,y,spend", "x,<marquee>distance_from_the_nearest_shop_in_kilometres_by_road,spend",
)

func TestMain(m *testing.M) {
	if os.Getenv("HABITCAST_SLOW_TESTS") != "" {
		defer startBrowser()()
		folder = must(os.MkdirTemp("", "habitcast-browser"))
		defer os.RemoveAll(folder)
		prepare()
	}
	m.Run()
}

func prepare() {
	output(exec.Command("go", "-C", "../..", "build", "-o", folder, "./cmd/habitcast"))
	for _, path := range must(filepath.Glob("../conformance/testdata/*.*")) {
		must(0, os.WriteFile(filepath.Join(folder, filepath.Base(path)), []byte(awkward.Replace(string(must(os.ReadFile(path))))), 0o600))
	}
	for _, line := range reportLines {
		output(habitcast(append(strings.Fields(line), "--report", commandOf(line)+".html")...))
	}
	output(habitcast("points", "fit", "points.csv", "--given", "x", "-o", "density.model"))
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Panic(err)
	}
	return value
}

func habitcast(args ...string) *exec.Cmd {
	command := exec.Command(filepath.Join(folder, "habitcast"), args...)
	command.Dir = folder
	return command
}

func output(command *exec.Cmd) string {
	var stderr bytes.Buffer
	command.Stderr = &stderr
	text, err := command.Output()
	if err != nil {
		log.Panicf("%v: %v\n%s", command, err, &stderr)
	}
	return string(text)
}

// serve returns the address of a front page.
func serve(t *testing.T, token string, models ...string) string {
	t.Helper()
	command := habitcast(append([]string{"serve", "--listen", "127.0.0.1:0"}, models...)...)
	command.Env = append(os.Environ(), "HABITCAST_TOKEN="+token)
	printed := must(command.StdoutPipe())
	must(0, command.Start())
	t.Cleanup(func() { _, _ = command.Process.Kill(), command.Wait() })
	return strings.TrimSpace(strings.TrimPrefix(must(bufio.NewReader(printed).ReadString('\n')), "Serving on"))
}
