package cli

import "github.com/spf13/cobra"

// commands are those at the top level, in the order of the help.
func commands() []*cobra.Command {
	return []*cobra.Command{
		newGroup("roads", "Travel times on roads, from GPS traces", roadsMatchCommand(), roadsLinksCommand()),
		demoCommand(),
		inspectCommand(),
	}
}

// demos are what `habitcast demo` can run.
func demos() map[string]demo {
	return map[string]demo{}
}

// inspectors describe the kinds of model file.
func inspectors() map[string]inspector {
	return map[string]inspector{}
}
