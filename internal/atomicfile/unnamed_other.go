//go:build !linux

package atomicfile

var create = createNamed
