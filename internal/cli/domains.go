package cli

import (
	"github.com/spf13/cobra"

	"github.com/habitcast/habitcast/points"
)

// commands are those at the top level, in the order of the help.
func commands() []*cobra.Command {
	return []*cobra.Command{
		newGroup("roads", "Travel times on roads, from GPS traces", roadsMatchCommand(), roadsLinksCommand()),
		pointsCommand(),
		weightsCommand(),
		demoCommand(),
		inspectCommand(),
	}
}

// demos are what `habitcast demo` can run.
func demos() map[string]demo {
	return map[string]demo{
		"points": pointsDemo,
	}
}

// inspectors describe the kinds of model file.
func inspectors() map[string]inspector {
	return map[string]inspector{
		points.ClustersKind: inspectWith(points.Load, (*points.Model).Summary),
		points.DensityKind:  inspectWith(points.LoadDensity, (*points.Density).Summary),
	}
}
