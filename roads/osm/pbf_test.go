package osm

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"slices"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"
)

// message writes protocol buffers. Field numbers are spelt out below, as in the format's definition.
type message []byte

func (m message) bytes(number protowire.Number, data []byte) message {
	return protowire.AppendBytes(protowire.AppendTag(m, number, protowire.BytesType), data)
}

func (m message) number(number protowire.Number, value uint64) message {
	return protowire.AppendVarint(protowire.AppendTag(m, number, protowire.VarintType), value)
}

func (m message) differences(number protowire.Number, values []int64) message {
	var packed []byte
	last := int64(0)
	for _, value := range values {
		packed, last = protowire.AppendVarint(packed, protowire.EncodeZigZag(value-last)), value
	}
	return m.bytes(number, packed)
}

func blob(kind string, data []byte) []byte {
	var zipped bytes.Buffer
	writer := zlib.NewWriter(&zipped)
	_, _ = writer.Write(data) // A buffer takes everything.
	writer.Close()
	body := message(nil).number(2, uint64(len(data))).bytes(3, zipped.Bytes())
	header := message(nil).bytes(1, []byte(kind)).number(3, uint64(len(body)))
	return slices.Concat(binary.BigEndian.AppendUint32(nil, uint32(len(header))), header, body)
}

// block has the first node in the plain form and the others in the dense one.
func (s sample) block() []byte {
	texts, count := message(nil).bytes(1, nil), uint64(0)
	text := func(packed []byte, value string) []byte {
		texts, count = texts.bytes(1, []byte(value)), count+1
		return protowire.AppendVarint(packed, count)
	}
	tagged := func(id int, tags string) message {
		var keys, values []byte
		for _, t := range parseTags(tags) {
			keys, values = text(keys, t.key), text(values, t.value)
		}
		return message(nil).number(1, uint64(id)).bytes(2, keys).bytes(3, values)
	}
	ids := s.nodes()
	var lats, lons []int64
	for _, id := range ids {
		lats, lons = append(lats, id/10*1000-5), append(lons, id%10*1000)
	}
	zigzag := protowire.EncodeZigZag
	group := message(nil).bytes(1, message(nil).number(1, zigzag(ids[0])).number(8, zigzag(lats[0])).number(9, zigzag(lons[0])))
	group = group.bytes(2, message(nil).differences(1, ids[1:]).differences(8, lats[1:]).differences(9, lons[1:]))
	for i, w := range s.ways {
		group = group.bytes(3, tagged(i+1, w.tags).differences(8, w.nodes))
	}
	for i, r := range s.relations {
		var roles, kinds []byte
		var members []int64
		for _, m := range r.members {
			roles, members, kinds = text(roles, m.role), append(members, m.id), append(kinds, map[string]byte{"node": 0, "way": 1}[m.kind])
		}
		group = group.bytes(4, tagged(i+1, r.tags).bytes(8, roles).differences(9, members).bytes(10, kinds))
	}
	return message(nil).bytes(1, texts).bytes(2, group).number(17, 1000).number(19, 5000)
}

func (s sample) pbf() []byte {
	return append(blob("OSMHeader", message(nil).bytes(4, []byte("DenseNodes"))), blob("OSMData", s.block())...)
}

// FuzzBlock checks that any block gives an error or a network that can be built.
func FuzzBlock(f *testing.F) {
	f.Add(sample{
		ways:      []sampleWay{street(1, 2), street(2, 3, 13, 2), street(3, 4)},
		relations: []sampleRelation{{[]member{{"way", "from", 1}, {"node", "via", 2}, {"way", "to", 1}}, "type=restriction,restriction=only_u_turn"}},
	}.block())
	f.Fuzz(func(t *testing.T, data []byte) {
		ways, waysErr := decodeBlock(data, waysAndRelations)
		nodes, nodesErr := decodeBlock(data, nodesOnly)
		if waysErr != nil || nodesErr != nil {
			return
		}
		var x extract
		x.addRoads(ways)
		x.listNodes()
		x.placeNodes(nodes)
		if got, err := x.build(); err == nil && got.Network.Links() == 0 {
			t.Error("a map without links")
		}
	})
}
