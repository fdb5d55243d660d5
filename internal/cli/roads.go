package cli

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/habitcast/habitcast/internal/modelfile"
	"github.com/habitcast/habitcast/internal/report/roadspage"
	"github.com/habitcast/habitcast/roads"
	"github.com/habitcast/habitcast/roads/network"
	"github.com/habitcast/habitcast/roads/osm"
	"github.com/habitcast/habitcast/table"
)

func roadsCommand() *cobra.Command {
	return newGroup("roads", "Travel times, arrival times and routes, from GPS traces",
		roadsMatchCommand(), roadsFitCommand(), roadsEtaCommand(), roadsRouteCommand(), roadsUnreliableCommand(), roadsEvaluateCommand(), roadsScoreCommand(),
		roadsExportCommand(), roadsLinkCommand(), roadsSpecialCommand(), roadsLinksCommand(), roadsSimulateCommand())
}

// roadsModel loads the argument MODEL. Times without an offset are then on its clock, unless
// --timezone names another.
func (j *job) roadsModel() (*roads.Model, error) {
	model, err := loadModel(j, j.arg("MODEL"), roads.Load)
	if err == nil {
		j.reading.Location = cmp.Or(j.reading.Location, model.Location())
	} else if errors.Is(err, modelfile.ErrNotModel) && osm.IsFile(j.arg("MODEL")) {
		err = fmt.Errorf("%s is a map, not a model; run roads match and roads fit on it first, and if you have no GPS, roads simulate makes some", j.arg("MODEL"))
	}
	return model, err
}

// roadsModelAt also reads the value of --at.
func (j *job) roadsModelAt(text string) (model *roads.Model, at time.Time, err error) {
	if model, err = j.roadsModel(); err == nil {
		at, err = j.timeOrBusiest(model, text)
	}
	return model, at, err
}

func (j *job) readRoadsTable(path string, schema table.Schema) (*table.Table, error) {
	rows, err := table.ReadFile(j.ctx, path, schema, j.reading)
	if err == nil {
		j.note(rows.Notes...)
	}
	return rows, err
}

// readSamples puts the times on the clock of a location, unless that is nil.
func (j *job) readSamples(net *network.Network, path string, location *time.Location) (*roads.Samples, *table.Table, error) {
	rows, err := j.readRoadsTable(path, roads.SampleSchema())
	if err != nil {
		return nil, nil, err
	}
	times := rows.Column("time")
	times.Location = cmp.Or(location, times.Location)
	samples, err := roads.NewSamples(j.ctx, net, rows)
	if err == nil {
		j.note(samples.Notes...)
	}
	return samples, rows, err
}

// moment reads the value of a flag with a date and time. The empty text gives the zero time.
func (j *job) moment(flag, text string) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	at, err := table.ParseTime(text, j.reading)
	if err != nil {
		return at, usagef("--%s %q is not a date and time; write it like 2024-06-18T08:30", flag, text)
	}
	return at, nil
}

const (
	timeForms = `08:30 on a weekday, "weekend 08:30", or a date and time`
	atHelp    = "the `TIME`: " + timeForms
)

// timeOfWeek is moment for a flag that also takes a time without a date.
func (j *job) timeOfWeek(model *roads.Model, flag, text string) (time.Time, error) {
	rest, weekend := strings.CutPrefix(strings.TrimPrefix(text, "weekday "), "weekend ")
	if at, isClock := clockOn(model.TimeAt(weekend, 0), rest); isClock {
		return at, nil
	}
	at, err := j.moment(flag, text)
	if err != nil {
		return at, usagef("--%s %q is not a time; write it like 08:30, \"weekend 08:30\" or 2024-06-18T08:30", flag, text)
	}
	return at, nil
}

// clockOn puts a text such as 08:30 on a day.
func clockOn(day time.Time, text string) (at time.Time, isClock bool) {
	clock, err := time.Parse("15:04", text)
	return time.Date(day.Year(), day.Month(), day.Day(), clock.Hour(), clock.Minute(), 0, 0, day.Location()), err == nil
}

// timeOrBusiest reads the value of --at. The empty text gives the model's busiest time.
func (j *job) timeOrBusiest(model *roads.Model, text string) (time.Time, error) {
	if text == "" {
		return model.BusiestTime(), nil
	}
	return j.timeOfWeek(model, "at", text)
}

func busiestNote(flag string, at time.Time) []string {
	if flag != "" {
		return nil
	}
	return []string{"this is for " + roadspage.Clock(at) + ", the hour with most samples; choose another with --at"}
}

// narrowed leaves out the columns that are too wide for a terminal, if the table goes to one.
func (j *job) narrowed(rows *table.Table) *table.Table {
	if j.output == "" && isTerminal(j.stdout()) {
		rows.Columns = slices.DeleteFunc(rows.Columns, func(c table.Column) bool { return c.Name == "links" || c.Name == "geometry" })
	}
	return rows
}

func findLinks(net *network.Network, ids []string) (links []network.Link, err error) {
	for _, id := range ids {
		link, found := net.Find(id)
		if !found {
			return nil, fmt.Errorf("the network has no link %q; its ids look like %q", id, net.ID(0))
		}
		links = append(links, link)
	}
	return links, nil
}

// addGeoOutput adds an -o that also takes GeoJSON, for a command without writesTable.
func addGeoOutput(command *cobra.Command, output *string) {
	command.Flags().StringVarP(output, "output", "o", "", "write to `FILE`: .geojson, or a table as .csv, .tsv, .jsonl, .parquet or .xlsx")
}

func isGeoJSON(path string) bool { return strings.EqualFold(filepath.Ext(path), ".geojson") }

// takeOutput checks the path of addGeoOutput, and has emit write the table there if it is for one.
func (j *job) takeOutput(path string, isTable bool) error {
	if j.output = path; isTable {
		j.groups |= writesTable
	}
	return j.checkOutputs()
}
