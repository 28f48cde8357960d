package packed

import (
	"maps"
	"sync"
	"weak"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// dictionarySize bounds the bytes that the first object of every family is compared with.
const dictionarySize = 16 << 10

// blob is an object's protobuf, as a delta from another blob. One without a base has the plain bytes. It never changes.
type blob struct {
	base  *blob
	delta []byte
}

// bytes returns the protobuf, which must not be changed.
func (b *blob) bytes() []byte {
	if b.base == nil {
		return b.delta
	}
	return patch(b.base.bytes(), b.delta)
}

// packer packs objects that look alike. An owner and what it controls are a family, whose members differ in little but
// names and times. Each is stored as a delta from the first that was packed, and that one as a delta from a dictionary.
type packer struct {
	mu     sync.Mutex
	differ differ
	// dictionary has the first members of the first families.
	dictionary *blob
	// firsts has each family's first member, for as long as some blob is based on it.
	firsts map[types.UID]weak.Pointer[blob]
}

func newPacker() *packer {
	return &packer{dictionary: &blob{}, firsts: map[types.UID]weak.Pointer[blob]{}}
}

func familyOf(object metav1.Object) types.UID {
	if owner := metav1.GetControllerOfNoCopy(object); owner != nil {
		return owner.UID
	}
	return object.GetUID()
}

func (p *packer) pack(family types.UID, protobuf []byte) blob {
	p.mu.Lock()
	defer p.mu.Unlock()
	first := p.firsts[family].Value()
	if first != nil {
		return blob{base: first, delta: p.differ.diff(first.bytes(), protobuf)}
	}
	words := p.dictionary.bytes()
	first = &blob{base: p.dictionary, delta: p.differ.diff(words, protobuf)}
	p.firsts[family] = weak.Make(first)
	if len(words)+len(protobuf) <= dictionarySize {
		p.dictionary = &blob{delta: append(words, protobuf...)}
	}
	return blob{base: first, delta: p.differ.diff(protobuf, protobuf)}
}

// forgetGoneFamilies drops the keys of families that have no packed member left.
func (p *packer) forgetGoneFamilies() {
	p.mu.Lock()
	defer p.mu.Unlock()
	maps.DeleteFunc(p.firsts, func(_ types.UID, first weak.Pointer[blob]) bool { return first.Value() == nil })
}
