package cli

import (
	"log/slog"

	"github.com/spf13/cobra"
)

// newSiteCommand returns a command that needs both a Temporal server and a shared folder.
func newSiteCommand(command *cobra.Command, groups flagGroups, work func(*job) error) *cobra.Command {
	return newCommand(command, groups|joinsSite, func(j *job) error {
		if j.site.Address == "" || j.site.WorkDir == "" {
			return usagef("give both --temporal ADDRESS and --work-dir FOLDER")
		}
		return work(j)
	})
}

func workerCommand() *cobra.Command {
	return newSiteCommand(&cobra.Command{
		Use:   "worker --temporal ADDRESS --work-dir FOLDER",
		Short: "Do the passes of commands that are given --temporal",
		Long: "Do the passes of commands that are given --temporal.\n\nStart one on each machine, with the same build of habitcast. " +
			"Temporal's own settings apply, such as TEMPORAL_NAMESPACE, TEMPORAL_API_KEY and TEMPORAL_TLS_CLIENT_CERT_PATH.",
		Example: "  habitcast worker --temporal localhost:7233 --work-dir /mnt/shared/habitcast",
	}, usesThreads|usesMemory, func(j *job) error {
		memory, restore := j.limitMemory()
		defer restore()
		options := &slog.HandlerOptions{}
		if j.quiet {
			options.Level = slog.LevelError
		}
		return j.site.Work(j.ctx, memory, slog.New(slog.NewTextHandler(j.command.ErrOrStderr(), options)))
	})
}

func cancelCommand() *cobra.Command {
	return newSiteCommand(&cobra.Command{
		Use:     "cancel RUN --temporal ADDRESS --work-dir FOLDER",
		Short:   "Cancel a run on Temporal whose client is gone, and remove its files",
		Example: "  habitcast cancel habitcast-run-5f0c2a9d41b7e386 --temporal localhost:7233 --work-dir /mnt/shared/habitcast",
	}, 0, func(j *job) error { return j.site.Cancel(j.ctx, j.arg("RUN")) })
}
