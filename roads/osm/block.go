package osm

import "github.com/habitcast/habitcast/roads/network"

// The numbers of fields in the format's PrimitiveBlock, PrimitiveGroup and elements.
const (
	blockStrings, blockGroup, blockGranularity, blockLatOffset, blockLonOffset = 1, 2, 17, 19, 20

	groupNode, groupDenseNodes, groupWay, groupRelation = 1, 2, 3, 4

	elementID, elementKeys, elementValues = 1, 2, 3
	nodeLat, nodeLon                      = 8, 9
	wayNodes                              = 8
	memberRoles, memberIDs, memberKinds   = 8, 9, 10
)

var memberKindNames = []string{"node", "way", "relation"}

// block decodes one PrimitiveBlock.
type block struct {
	decoder
	elements
	strings []string
	// Positions are offset + granularity × value, in billionths of a degree.
	granularity, latOffset, lonOffset int64
	// lists holds the numbers in each field of the current element.
	lists [memberKinds + 1][]int64
	tags  tags
}

func decodeBlock(data []byte, want wanted) (*elements, error) {
	b := &block{granularity: 100}
	var groups [][]byte
	for f := range b.fields(data) {
		switch f.number {
		case blockStrings:
			for text := range b.fields(f.bytes) {
				b.strings = append(b.strings, string(text.bytes))
			}
		case blockGroup:
			groups = append(groups, f.bytes)
		case blockGranularity:
			b.granularity = int64(f.value)
		case blockLatOffset:
			b.latOffset = int64(f.value)
		case blockLonOffset:
			b.lonOffset = int64(f.value)
		}
	}
	for _, group := range groups {
		b.decodeGroup(group, want)
	}
	return &b.elements, b.err
}

func (b *block) decodeGroup(group []byte, want wanted) {
	for f := range b.fields(group) {
		switch {
		case want == nodesOnly && (f.number == groupNode || f.number == groupDenseNodes):
			b.decodeNodes(f.bytes)
		case want == waysAndRelations && f.number == groupWay:
			id := b.decodeTagged(f.bytes)
			b.addWay(id, accumulate(b.lists[wayNodes]), b.tags)
		case want == waysAndRelations && f.number == groupRelation:
			id := b.decodeTagged(f.bytes)
			b.addRelation(id, b.members(), b.tags)
		}
	}
}

// decodeLists reads the fields of an element other than its metadata, which are numbered 4 to 7.
func (b *block) decodeLists(element []byte) {
	for i := range b.lists {
		b.lists[i] = b.lists[i][:0]
	}
	for f := range b.fields(element) {
		if f.number <= elementValues || f.number >= memberRoles && f.number <= memberKinds {
			b.lists[f.number] = b.appendNumbers(b.lists[f.number], f.bytes)
		}
	}
}

// decodeNodes reads dense nodes, or a plain node, which has the same fields with one value each.
func (b *block) decodeNodes(element []byte) {
	b.decodeLists(element)
	ids, lats, lons := accumulate(b.lists[elementID]), accumulate(b.lists[nodeLat]), accumulate(b.lists[nodeLon])
	if len(lats) != len(ids) || len(lons) != len(ids) {
		b.err = errDamaged
		return
	}
	for i, id := range ids {
		point := network.Point{Lon: float64(b.lonOffset+b.granularity*lons[i]) / 1e9, Lat: float64(b.latOffset+b.granularity*lats[i]) / 1e9}
		b.nodes = append(b.nodes, node{id, point})
	}
}

func (b *block) decodeTagged(element []byte) (id int64) {
	b.decodeLists(element)
	b.tags = b.tags[:0]
	keys, values := b.lists[elementKeys], b.lists[elementValues]
	if len(b.lists[elementID]) != 1 || len(keys) != len(values) {
		b.err = errDamaged
		return 0
	}
	for i, key := range keys {
		b.tags = append(b.tags, tag{b.lookUp(b.strings, key), b.lookUp(b.strings, values[i])})
	}
	return b.lists[elementID][0]
}

func (b *block) members() (members []member) {
	roles, ids, kinds := b.lists[memberRoles], accumulate(b.lists[memberIDs]), b.lists[memberKinds]
	if len(roles) != len(ids) || len(kinds) != len(ids) {
		b.err = errDamaged
		return nil
	}
	for i, id := range ids {
		members = append(members, member{b.lookUp(memberKindNames, kinds[i]), b.lookUp(b.strings, roles[i]), id})
	}
	return members
}

func (b *block) lookUp(texts []string, index int64) string {
	if index < 0 || index >= int64(len(texts)) {
		b.err = errDamaged
		return ""
	}
	return texts[index]
}
