// Command bench times habitcast beside the tools that a user would pick instead, and prints ratios.
//
//	go run ./bench [suite...] --shared DIR --peers PREFIX [--work DIR]
//
// DIR holds the folders peers, tools and data. PREFIX is the conda environment made from
// peers/environment.yml. Without suites, all of them run. Run nothing else meanwhile.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"

	"github.com/spf13/pflag"

	"github.com/habitcast/habitcast/internal/vec"
)

// suite is a group of measurements. It prints its own tables.
type suite struct {
	name string
	run  func(ctx context.Context, b *bench) error
}

var suites = []suite{
	{"kernels", kernelsSuite},
	{"reading", readingSuite},
	{"lasso", lassoSuite},
	{"customers", customersSuite},
	{"customers-size", customersSizeSuite},
	{"forecasts", forecastsSuite},
	{"bands", bandsSuite},
	{"effects", effectsSuite},
	{"mixture", mixtureSuite},
	{"em", emSuite},
	{"clusters", clustersSuite},
	{"clusterers", clusterersSuite},
	{"density", densitySuite},
	{"points-size", pointsSizeSuite},
	{"plan-agreement", agreementSuite},
	{"plan-speed", planSpeedSuite},
	{"plan-market", planMarketSuite},
	{"plan-settings", planSettingsSuite},
	{"match", matchSuite},
	{"sequences", sequencesSuite},
	{"link-density", linkDensitySuite},
	{"importances", importanceSuite},
	{"arrivals", arrivalSuite},
	{"travel-size", travelSizeSuite},
	{"route-speed", routeSpeedSuite},
	{"regret", regretSuite},
	{"serve", serveSuite},
	{"memory", memorySuite},
	{"workers", workersSuite},
	{"commands", commandsSuite},
}

// bench holds the absolute paths that suites work with.
type bench struct {
	shared, peers, work string
	binary              string // habitcast, once built
}

func main() {
	log.SetFlags(0)
	run := runSuites
	if os.Getenv(launcherVariable) != "" {
		run = launch
	}
	if err := run(); err != nil {
		log.Fatal("bench: ", err)
	}
}

func runSuites() (err error) {
	var b bench
	pflag.StringVar(&b.shared, "shared", "", "the `DIR` that holds peers, tools and data")
	pflag.StringVar(&b.peers, "peers", "", "the conda environment `PREFIX` with bin/python and bin/Rscript")
	pflag.StringVar(&b.work, "work", "", "keep generated inputs in `DIR` (default: a temporary folder)")
	pflag.Parse()
	chosen, err := chooseSuites(pflag.Args())
	if err != nil {
		return err
	}
	if b.work == "" {
		if b.work, err = os.MkdirTemp("", "habitcast-bench"); err != nil {
			return err
		}
		defer os.RemoveAll(b.work)
	}
	if err := b.preparePaths(); err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	fmt.Printf("%s, %d threads, %s kernels, %s %s/%s\n",
		processorName(), runtime.GOMAXPROCS(0), vec.Kernels(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
	for _, s := range chosen {
		if err := s.run(ctx, &b); err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
	}
	return nil
}

func (b *bench) preparePaths() (err error) {
	for _, path := range []*string{&b.shared, &b.peers, &b.work} {
		if *path == "" {
			continue
		}
		if *path, err = filepath.Abs(*path); err != nil {
			return err
		}
	}
	return os.MkdirAll(b.work, 0o755)
}

func chooseSuites(names []string) ([]suite, error) {
	if len(names) == 0 {
		return suites, nil
	}
	var known []string
	for _, s := range suites {
		known = append(known, s.name)
	}
	var chosen []suite
	for _, name := range names {
		index := slices.Index(known, name)
		if index < 0 {
			return nil, fmt.Errorf("there is no suite %q: choose from %v", name, known)
		}
		chosen = append(chosen, suites[index])
	}
	return chosen, nil
}

func processorName() string {
	info, _ := os.ReadFile("/proc/cpuinfo") // only Linux has it
	if match := regexp.MustCompile(`model name\s*: (.*)`).FindSubmatch(info); match != nil {
		return string(match[1])
	}
	return "unknown processor"
}
