package table

import (
	"bytes"
	"math"
	"math/big"
	"slices"
	"strconv"
	"time"
	"uuid"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

// parquetDecoder gives the values of one Parquet column their meaning.
type parquetDecoder struct {
	kind parquet.Kind
	// unit is that of a timestamp, date or time of day, and 0 for anything else.
	unit time.Duration
	// zoned says that times are instants, and not readings of the local clock.
	zoned                              bool
	decimal, unsigned, uuid, timeOfDay bool
	scale                              int
	// natural is the type of an inferred column.
	natural Type
	buffer  []byte
}

func newParquetDecoder(stored parquet.Type) *parquetDecoder {
	d := &parquetDecoder{kind: stored.Kind()}
	if d.kind == parquet.Int96 {
		d.unit, d.zoned = time.Nanosecond, true
	}
	if logical := stored.LogicalType(); logical != nil {
		switch meaning := logical.Value.(type) {
		case *format.TimestampType:
			d.unit, d.zoned = meaning.Unit.Value.Duration(), meaning.IsAdjustedToUTC
		case *format.TimeType:
			d.unit, d.timeOfDay = meaning.Unit.Value.Duration(), true
		case *format.DateType:
			d.unit = 24 * time.Hour
		case *format.DecimalType:
			d.decimal, d.scale = true, int(meaning.Scale)
		case *format.IntType:
			d.unsigned = !meaning.IsSigned
		case *format.UUIDType:
			d.uuid = true
		}
	}
	d.natural = d.naturalType()
	return d
}

func (d *parquetDecoder) naturalType() Type {
	switch {
	case d.timeOfDay:
		return Text
	case d.unit != 0:
		return Time
	case d.decimal || d.kind == parquet.Int32 || d.kind == parquet.Int64 || d.kind == parquet.Float || d.kind == parquet.Double:
		return Number
	}
	return Text
}

// holdsText reports whether each value is its own text.
func (d *parquetDecoder) holdsText() bool {
	return d.kind == parquet.ByteArray && !d.decimal && !d.uuid
}

// add appends a value as it is if it has the collector's type, and else by way of its text.
func (d *parquetDecoder) add(to collector, value parquet.Value, line int) *Error {
	if !value.IsNull() {
		switch c := to.(type) {
		case *numberCollector:
			if d.natural == Number {
				return c.addValue(d.number(value))
			}
		case *timeCollector:
			if d.natural == Time {
				micros := d.micros(value)
				if !plausibleTime(micros) {
					return errImplausible
				}
				c.values = append(c.values, c.instant(micros, d.zoned))
				return nil
			}
		}
	}
	cell := d.text(value)
	return addCell(to, cell, d.natural == Number && len(cell) > 0, line)
}

func (d *parquetDecoder) number(value parquet.Value) float64 {
	switch {
	case d.kind == parquet.Double:
		return value.Double()
	case d.kind == parquet.Float:
		return float64(value.Float())
	case d.decimal || d.unsigned:
		number, _ := strconv.ParseFloat(string(d.text(value)), 64) // The text is our own digits.
		return number
	}
	return float64(d.whole(value))
}

func (d *parquetDecoder) whole(value parquet.Value) int64 {
	if d.kind == parquet.Int32 {
		return int64(value.Int32())
	}
	return value.Int64()
}

func (d *parquetDecoder) micros(value parquet.Value) int64 {
	if d.kind == parquet.Int96 {
		// Spark and Impala store the nanoseconds of the day, and then the Julian day.
		const julianDayOf1970 = 2_440_588
		words := value.Int96()
		return (int64(words[2])-julianDayOf1970)*microsPerDay + (int64(words[1])<<32|int64(words[0]))/1000
	}
	if d.unit == time.Nanosecond {
		return value.Int64() / 1000
	}
	factor := d.unit.Microseconds()
	return factor * min(max(d.whole(value), -math.MaxInt64/factor), math.MaxInt64/factor)
}

// text returns bytes that are valid until the next call.
func (d *parquetDecoder) text(value parquet.Value) []byte {
	text := d.buffer[:0]
	switch {
	case value.IsNull():
	case d.timeOfDay:
		text = time.UnixMicro(d.micros(value)).UTC().AppendFormat(text, time.TimeOnly)
	case d.unit != 0:
		text = time.UnixMicro(d.micros(value)).UTC().AppendFormat(text, time.RFC3339Nano)
	case d.decimal:
		text = d.appendDecimal(text, value)
	case d.uuid:
		text = append(text, uuid.UUID(value.ByteArray()).String()...)
	case d.kind == parquet.Boolean:
		text = strconv.AppendBool(text, value.Boolean())
	case d.kind == parquet.Float || d.kind == parquet.Double:
		if number := d.number(value); !math.IsNaN(number) {
			text = appendNumber(text, number)
		}
	case d.unsigned && d.kind == parquet.Int32:
		text = strconv.AppendUint(text, uint64(value.Uint32()), 10)
	case d.unsigned:
		text = strconv.AppendUint(text, value.Uint64(), 10)
	case d.kind == parquet.Int32 || d.kind == parquet.Int64:
		text = strconv.AppendInt(text, d.whole(value), 10)
	default:
		return value.ByteArray()
	}
	d.buffer = text
	return text
}

// appendDecimal writes no zeros at the end, so that an id has one spelling at any scale. Long decimals are big-endian two's complement.
func (d *parquetDecoder) appendDecimal(text []byte, value parquet.Value) []byte {
	if d.kind == parquet.Int32 || d.kind == parquet.Int64 {
		text = strconv.AppendInt(text, d.whole(value), 10)
	} else {
		stored := value.ByteArray()
		digits := new(big.Int).SetBytes(stored)
		if len(stored) > 0 && stored[0] >= 0x80 {
			digits.Sub(digits, new(big.Int).Lsh(big.NewInt(1), uint(8*len(stored))))
		}
		text = digits.Append(text, 10)
	}
	const mostPlaces = 100
	if d.scale < 0 || d.scale > mostPlaces {
		return strconv.AppendInt(append(text, 'e'), int64(-d.scale), 10)
	}
	start := bytes.IndexByte(text, '-') + 1
	for len(text)-start <= d.scale {
		text = slices.Insert(text, start, '0')
	}
	return bytes.TrimSuffix(bytes.TrimRight(slices.Insert(text, len(text)-d.scale, '.'), "0"), []byte("."))
}
