package cli

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/habitcast/habitcast/points"
	"github.com/habitcast/habitcast/table"
)

func pointsCommand() *cobra.Command {
	return newGroup("points", "Clusters and densities of a numeric table",
		pointsClusterCommand(), pointsFitCommand(), pointsScoreCommand(), pointsSampleCommand())
}

func addSelectionFlags(command *cobra.Command, selection *points.Selection) {
	command.Flags().StringSliceVar(&selection.Use, "use", nil, "use only these `COLUMNS`, even if they look like ids or labels")
	command.Flags().StringSliceVar(&selection.Ignore, "ignore", nil, "leave out these `COLUMNS`")
}

// pointsTable is a table as read for the package points.
type pointsTable struct {
	data points.Data
	// rest has the columns that are not numeric, and the line of each row.
	rest *table.Table
}

// readPoints reads a table, and refuses a wanted column of numbers that a bad cell made text.
func (j *job) readPoints(path string, wanted func(column string) bool) (pointsTable, error) {
	matrix, err := table.ReadMatrixFile(j.ctx, path, j.reading)
	if err != nil {
		return pointsTable{}, err
	}
	if err := renameColumns(matrix, j.reading.Columns); err != nil {
		return pointsTable{}, err
	}
	t := pointsTable{points.Data{Names: matrix.Names, Values: matrix.Values}, matrix.Table}
	for i := range t.rest.Columns {
		if column := &t.rest.Columns[i]; wanted(column.Name) {
			if row := strayText(column); row >= 0 {
				return t, t.rest.ErrorAt(row, column.Name, "is not a number, unlike the rest of the column", "correct the cell or empty it, or leave the column out")
			}
		}
	}
	if at := slices.IndexFunc(t.data.Values, func(value float64) bool { return math.Abs(value) > points.MaxValue }); at >= 0 {
		problem := fmt.Sprintf("%g is past the limit of %g", t.data.Values[at], points.MaxValue)
		return t, t.rest.ErrorAt(at/matrix.Columns, matrix.Names[at%matrix.Columns], problem, "correct the cell or empty it")
	}
	return t, nil
}

// renameColumns applies --columns, since a matrix is read without a list of wanted names.
func renameColumns(matrix *table.Matrix, headers map[string]string) error {
	original := slices.Clone(matrix.Names)
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		at := slices.IndexFunc(original, func(header string) bool { return strings.EqualFold(header, headers[name]) })
		if at < 0 {
			return &table.Error{File: matrix.Table.Source, Problem: fmt.Sprintf("there is no numeric column %q", headers[name]), Mend: "correct --columns"}
		}
		matrix.Names[at] = name
	}
	return nil
}

// strayText returns the first row that is not a number in a column where most rows are, or -1.
func strayText(column *table.Column) int {
	numeric := make([]bool, len(column.Labels))
	for code, label := range column.Labels {
		value, err := strconv.ParseFloat(strings.ReplaceAll(label, ",", "."), 64)
		numeric[code] = err == nil && !math.IsInf(value, 0)
	}
	first, numbers, texts := -1, 0, 0
	for row, code := range column.Codes {
		switch {
		case code == table.NoCode:
		case numeric[code]:
			numbers++
		default:
			if texts++; first < 0 {
				first = row
			}
		}
	}
	if numbers < 2*texts {
		return -1
	}
	return first
}

func named(names []string, column string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, column) })
}

// readSelection reads the table of a fit. It returns the selection without the text columns that it
// ignores, and notes on what else is left out.
func (j *job) readSelection(path string, selection points.Selection, given []string) (pointsTable, points.Selection, []string, error) {
	wanted := func(column string) bool {
		return named(given, column) || !named(selection.Ignore, column) && (selection.Use == nil || named(selection.Use, column))
	}
	t, err := j.readPoints(path, wanted)
	if err != nil {
		return t, selection, nil, err
	}
	var texts, unasked []string
	for _, column := range t.rest.Columns {
		if texts = append(texts, column.Name); wanted(column.Name) {
			unasked = append(unasked, column.Name)
		}
	}
	selection.Ignore = slices.DeleteFunc(slices.Clone(selection.Ignore), func(name string) bool { return named(texts, name) })
	notes := t.rest.Notes
	if unasked != nil {
		notes = append(notes, "ignored as not numeric: "+strings.Join(unasked, ", "))
	}
	return t, selection, notes, nil
}

// blame names the table in an error about its content.
func (t pointsTable) blame(err error) error { return fmt.Errorf("%s: %w", t.rest.Source, err) }

// rowNumbers is the column `row` of a table with some lines for each of the input's rows.
func rowNumbers(rows, linesEach int) table.Column {
	numbers := make([]int64, rows*linesEach)
	for i := range numbers {
		numbers[i] = int64(i/linesEach + 1)
	}
	return table.Wholes("row", numbers)
}

func addKeepFlag(command *cobra.Command, keep *[]string) {
	command.Flags().StringSliceVar(keep, "keep", nil, "copy these `COLUMNS` of FILE, such as an id, to the table")
}

// column returns a column of the file, numeric or not, or nil.
func (t pointsTable) column(name string) *table.Column {
	for i, column := range t.rest.Columns {
		if strings.EqualFold(column.Name, name) {
			return &t.rest.Columns[i]
		}
	}
	if j := slices.IndexFunc(t.data.Names, func(other string) bool { return strings.EqualFold(other, name) }); j >= 0 {
		return new(dataColumn(t.data, j))
	}
	return nil
}

// kept returns the columns of --keep.
func (t pointsTable) kept(names []string) (columns []table.Column, _ error) {
	for _, name := range names {
		column := t.column(name)
		if column == nil {
			return nil, &table.Error{File: t.rest.Source, Problem: fmt.Sprintf("there is no column %q", name), Mend: "correct --keep"}
		}
		columns = append(columns, *column)
	}
	return columns, nil
}

// withKept puts columns after the column `row`. One whose name is taken gets the prefix input_.
func withKept(result *table.Table, kept []table.Column) *table.Table {
	for i, column := range kept {
		for result.Column(column.Name) != nil {
			column.Name = "input_" + column.Name
		}
		result.Columns = slices.Insert(result.Columns, 1+i, column)
	}
	return result
}

func dataColumn(data points.Data, j int) table.Column {
	values := make([]float64, data.Rows())
	for row := range values {
		values[row] = data.Row(row)[j]
	}
	return table.Numbers(data.Names[j], values)
}

func dataColumns(data points.Data) []table.Column {
	columns := make([]table.Column, len(data.Names))
	for j := range columns {
		columns[j] = dataColumn(data, j)
	}
	return columns
}
