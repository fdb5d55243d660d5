package cli

import (
	"github.com/spf13/cobra"

	"github.com/habitcast/habitcast/customers"
	"github.com/habitcast/habitcast/customers/plan"
	"github.com/habitcast/habitcast/points"
	"github.com/habitcast/habitcast/roads"
	"github.com/habitcast/habitcast/sequences"
)

// commands are those at the top level, in the order of the help.
func commands() []*cobra.Command {
	return []*cobra.Command{
		customersCommand(),
		roadsCommand(),
		sequencesCommand(),
		pointsCommand(),
		weightsCommand(),
		demoCommand(),
		inspectCommand(),
		serveCommand(),
		workerCommand(),
		cancelCommand(),
	}
}

// demos are what `habitcast demo` can run.
func demos() map[string]demo {
	return map[string]demo{
		"customers": customersDemo,
		"points":    pointsDemo,
		"roads":     roadsDemo,
		"sequences": sequencesDemo,
	}
}

// inspectors describe the kinds of model file.
func inspectors() map[string]inspector {
	return map[string]inspector{
		customers.FileKind:  inspectWith(customers.Load, (*customers.Model).Summary),
		plan.FileKind:       inspectWith(plan.Load, describePlan),
		points.ClustersKind: inspectWith(points.Load, describeClusters),
		points.DensityKind:  inspectWith(points.LoadDensity, (*points.Density).Summary),
		roads.Kind:          inspectWith(roads.Load, (*roads.Model).Summary),
		sequences.FileKind:  inspectWith(sequences.Load, describeSequences),
	}
}
