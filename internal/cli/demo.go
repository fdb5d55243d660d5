package cli

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// demo simulates data, runs a domain's work on it, and leaves the inputs and a report in folder,
// which exists. It writes with job.writeFile and Table.WriteFile, and prints to job.stdout.
type demo func(j *job, folder string) error

func demoCommand() *cobra.Command {
	const defaultDomain = "customers"
	var folder string
	domains := slices.Sorted(maps.Keys(demos()))
	command := newCommand(&cobra.Command{
		Use:       "demo [DOMAIN]",
		Short:     "Run on simulated data, and leave the inputs and a report in a folder",
		Long:      fmt.Sprintf("Run on simulated data, and leave the inputs and a report in a folder.\n\nDOMAIN is one of: %s. The default is %s.", strings.Join(domains, ", "), defaultDomain),
		ValidArgs: domains,
	}, usesSeed|usesThreads, func(j *job) error {
		domain := cmp.Or(j.arg("DOMAIN"), defaultDomain)
		run, known := demos()[domain]
		if !known {
			return usagef("there is no demo %q; choose one of: %s", domain, strings.Join(domains, ", "))
		}
		if err := os.MkdirAll(folder, 0o777); err != nil {
			return err
		}
		return run(j, folder)
	})
	command.Flags().StringVar(&folder, "out", "habitcast-demo", "leave the files in `DIR`")
	return command
}
