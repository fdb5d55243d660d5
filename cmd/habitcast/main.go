// Habitcast forecasts behaviour from event logs. Run it with --help for its commands.
package main

import (
	"os"
	_ "time/tzdata" // --timezone must work on machines without a zone database.

	"github.com/habitcast/habitcast/internal/cli"
)

func main() { os.Exit(cli.Main()) }
