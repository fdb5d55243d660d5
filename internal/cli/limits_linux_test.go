package cli

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
)

// repeatedGzip expands to so many megabytes, as gzip joins its members.
func repeatedGzip(head, row string, megabytes int) []byte {
	return slices.Concat(gzipOf([]byte(head)), bytes.Repeat(gzipOf(bytes.Repeat([]byte(row), (1<<20)/len(row))), megabytes))
}

func workbookClaiming(t *testing.T, size uint64) []byte {
	t.Helper()
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	if _, err := archive.CreateRaw(&zip.FileHeader{Name: "xl/worksheets/sheet1.xml", Method: zip.Deflate, UncompressedSize64: size}); err != nil || archive.Close() != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

// parquetClaiming has the footer of a file whose rows are all alike, and so take no room.
func parquetClaiming(t *testing.T, rows int64) []byte {
	t.Helper()
	var file bytes.Buffer
	if err := parquet.Write(&file, []struct{ User, Time int64 }{{1, 1735664820}}); err != nil {
		t.Fatal(err)
	}
	opened, err := parquet.OpenFile(bytes.NewReader(file.Bytes()), int64(file.Len()))
	if err != nil {
		t.Fatal(err)
	}
	metadata := opened.Metadata()
	metadata.NumRows, metadata.RowGroups[0].NumRows = rows, rows
	footer, err := thrift.Marshal(new(thrift.CompactProtocol), metadata)
	if err != nil {
		t.Fatal(err)
	}
	return slices.Concat(file.Bytes(), footer, binary.LittleEndian.AppendUint32(nil, uint32(len(footer))), []byte("PAR1"))
}

func manyKinds(count int) []byte {
	rows := []byte("user,time,event\n")
	for kind := range count {
		rows = fmt.Appendf(rows, "u%d,2024-01-%02d,k%d\n", kind%50, 1+kind%28, kind)
	}
	return rows
}

// Each input would need many gigabytes or hours. It gets 1 GiB, and ten seconds of processor time.
func TestInputPastALimitIsRefusedWithinLittleMemoryAndTime(t *testing.T) {
	skipUnlessSlow(t)
	const expands, fit, visits = "limit of 250 times", "customers fit @ -o /dev/null", "sequences fit @ -o /dev/null"
	for _, c := range []struct {
		line    string
		content []byte
		want    string
	}{
		{fit, repeatedGzip("user,time\n", "x", 8000), "longer than the limit of 16 MiB"},
		{visits, repeatedGzip("", "a ", 8000), "longer than the limit of 16 MiB"},
		{fit, bytes.Repeat([]byte("a,"), 4<<20), "limit of 100000 columns"},
		{fit, repeatedGzip("user,time\n", "customer 1,2024-01-01T12:00:00\n", 8000), expands},
		{"roads links @", workbookClaiming(t, 1<<30), expands},
		{fit, parquetClaiming(t, 1e9), expands},
		{"points cluster @", []byte("\x93NUMPY\x01\x00v\x00{'descr': '<f8', 'fortran_order': False, 'shape': (1000000, 1000000), }\n"), "the limit is"},
		{"points cluster @", bytes.Repeat([]byte(strings.Repeat("1.5,", 30_000)+"2\n"), 3), "the limit is 20000"},
		{"customers fit @ -o /dev/null", manyKinds(1000), "the limit is 64"},
		{visits, manyKinds(70_000), "more than 65000 kinds"},
		{"customers plan plain.model events.csv @ -o /dev/null", []byte("periods: 1000000000\nchannels: {email: {cost: 1}}"), "520"},
		{"customers forecast plain.model events.csv --horizon 5000w", nil, "the limit is 530w"},
		{"sequences fit visits.csv --components 100000 -o /dev/null", nil, "from 1 to 128"},
		{"sequences simulate global.model --users 1000000000", nil, "from 1 to 10000000"},
		{"points cluster points.csv --clusters 1000000000", nil, "from 1 to 200"},
		{"points sample density.model -n 1000000000", nil, "from 1 to"},
	} {
		args := withSamples(c.line)
		if at := slices.Index(args, "@"); at >= 0 {
			args[at] = scratchFile(t, "in", c.content)
		}
		output, err := exec.CommandContext(t.Context(), "sh", append([]string{"-c", `ulimit -d 1048576; ulimit -t 10; exec habitcast "$@"`, "sh"}, args...)...).CombinedOutput()
		if err == nil || !bytes.Contains(output, []byte(c.want)) {
			t.Errorf("%s: got %v and %.300s, want %q", c.line, err, output, c.want)
		}
	}
}
