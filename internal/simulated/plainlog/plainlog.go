// Package plainlog simulates an event log that has the shape of a real one and no habits, for
// timing readers.
package plainlog

import (
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/habitcast/habitcast/table"
)

// CSV returns events in order of time: of 200,000 users, of five kinds, and one in five with an amount.
func CSV(rows int) []byte {
	random, start := rand.New(rand.NewPCG(1, 2)), time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)
	text := []byte("user,time,event,amount\n")
	for row := range rows {
		text = start.Add(time.Duration(row)*12*time.Second).AppendFormat(fmt.Appendf(text, "u%d,", random.IntN(200_000)), time.DateTime)
		if kind := random.IntN(5); kind == 0 {
			text = fmt.Appendf(text, ",purchase,%.2f\n", 30*random.ExpFloat64())
		} else {
			text = fmt.Appendf(text, ",contact%d,\n", kind)
		}
	}
	return text
}

// Schema returns the columns of the log.
func Schema() table.Schema {
	return table.Schema{Fields: []table.Field{
		{Name: "user", Type: table.Text},
		{Name: "time", Type: table.Time},
		{Name: "event", Type: table.Text},
		{Name: "amount", Type: table.Number, AllowEmpty: true},
	}}
}
