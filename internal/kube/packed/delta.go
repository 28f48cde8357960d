package packed

import (
	"encoding/binary"
	"slices"
)

// A delta spells a text as its length, and then by turns a run of new bytes and a copy of known ones. The known bytes
// are a base, followed by the text so far. A copy's position is counted from where the last copy would have gone on,
// so that it is 0 after a value that was only replaced:
//
//	base   name=web-x7k2p,image=web:v1
//	text   name=web-9qd4z,image=web:v1
//	delta  27; "", copy 9 at +0; "9qd4z", copy 13 at +0
//
// General compressors take a dictionary too, but need up to a megabyte and far longer to load another for each object.
const (
	// minCopy is the shortest copy that is smaller than the bytes themselves.
	minCopy = 4
	// hashedBytes is how many bytes a copy from elsewhere must have to be found.
	hashedBytes = 6
	hashBits    = 14
)

// differ makes deltas. It keeps its buffers between calls.
type differ struct {
	// known is the base followed by the text, which begins at start.
	known []byte
	start int
	// lastSeen has, by the hash of some bytes, where in known they last began.
	lastSeen [1 << hashBits]int32
	delta    []byte
}

// diff returns the delta that patch turns back into text.
func (d *differ) diff(base, text []byte) []byte {
	d.known = append(append(d.known[:0], base...), text...)
	d.start = len(base)
	clear(d.lastSeen[:])
	for at := range base {
		d.note(at)
	}
	d.delta = binary.AppendUvarint(d.delta[:0], uint64(len(text)))
	spelt, expected := d.start, 0
	for at := d.start; at < len(d.known); {
		from, length := d.longestCopy(at, expected)
		if length < minCopy {
			at++
			expected++
			continue
		}
		d.appendRun(d.known[spelt:at])
		d.delta = binary.AppendUvarint(d.delta, uint64(length))
		d.delta = binary.AppendVarint(d.delta, int64(from-expected))
		at += length
		spelt, expected = at, from+length
	}
	d.appendRun(d.known[spelt:])
	return slices.Clone(d.delta)
}

func (d *differ) appendRun(run []byte) {
	d.delta = binary.AppendUvarint(d.delta, uint64(len(run)))
	d.delta = append(d.delta, run...)
}

// longestCopy tries the expected position, and the last one that began with the same bytes.
func (d *differ) longestCopy(at, expected int) (from, length int) {
	length = d.commonLength(expected, at)
	other := d.note(at)
	if otherLength := d.commonLength(other, at); otherLength >= hashedBytes && otherLength > length+1 {
		return other, otherLength
	}
	return expected, length
}

// note records a position, and returns the one that had its hash before.
func (d *differ) note(at int) (earlier int) {
	if at+8 > len(d.known) {
		return 0
	}
	const goldenRatio = 0x9E3779B97F4A7C15
	hash := (binary.LittleEndian.Uint64(d.known[at:]) << (64 - 8*hashedBytes)) * goldenRatio >> (64 - hashBits)
	earlier = int(d.lastSeen[hash])
	d.lastSeen[hash] = int32(at)
	return earlier
}

// commonLength counts the bytes at a position that can be copied from an earlier one. A copy lies wholly in the base,
// or wholly in the text before it.
func (d *differ) commonLength(from, at int) (length int) {
	end := at
	if from < d.start {
		end = d.start
	}
	for from+length < end && at+length < len(d.known) && d.known[from+length] == d.known[at+length] {
		length++
	}
	return length
}

// patch returns the text that diff made a delta from.
func patch(base, delta []byte) []byte {
	next := func() int {
		value, size := binary.Uvarint(delta)
		delta = delta[size:]
		return int(value)
	}
	text := make([]byte, 0, next())
	for from := 0; ; {
		run := next()
		text = append(text, delta[:run]...)
		delta = delta[run:]
		if len(delta) == 0 {
			return text
		}
		length := next()
		shift, size := binary.Varint(delta)
		delta = delta[size:]
		from += run + int(shift)
		if from < len(base) {
			text = append(text, base[from:from+length]...)
		} else {
			text = append(text, text[from-len(base):][:length]...)
		}
		from += length
	}
}
