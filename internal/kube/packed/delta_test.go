package packed

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"
)

func randomText(random *rand.Rand, size, letters int) []byte {
	text := make([]byte, size)
	for i := range text {
		text[i] = byte(random.IntN(letters))
	}
	return text
}

func TestAnyEditedTextComesBack(t *testing.T) {
	var d differ
	for seed := range uint64(2000) {
		random := rand.New(rand.NewPCG(seed, 0))
		letters := []int{1, 2, 16, 256}[seed%4]
		base := randomText(random, random.IntN(600), letters)
		text := slices.Clone(base)
		for range random.IntN(8) {
			from := random.IntN(len(text) + 1)
			to := from + random.IntN(len(text)-from+1)
			replacements := [][]byte{nil, randomText(random, random.IntN(40), letters), text[:from], base}
			text = slices.Concat(text[:from], replacements[random.IntN(len(replacements))], text[to:])
		}
		if got := patch(base, d.diff(base, text)); !bytes.Equal(got, text) {
			t.Fatalf("seed %d: got %x, want %x", seed, got, text)
		}
	}
}

func TestADeltaHasLittleButTheNewBytes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	base, added := randomText(random, 3000, 256), randomText(random, 50, 256)
	for name, text := range map[string][]byte{
		"replaced": slices.Concat(base[:1000], added, base[1050:]),
		"inserted": slices.Concat(base[:1000], added, base[1000:]),
		"moved":    slices.Concat(base[2000:], added, base[:2000]),
		"repeated": slices.Concat(added, base, added),
	} {
		if size := len(new(differ).diff(base, text)); size > len(added)+20 {
			t.Errorf("%s: %d new bytes take %d", name, len(added), size)
		}
	}
}

func FuzzDelta(f *testing.F) {
	f.Add([]byte("name=web-x7k2p,image=web:v1"), []byte("name=web-9qd4z,image=web:v1"))
	f.Add([]byte{}, []byte("abcdefabcdefabcdefabcdefabcdef"))
	f.Add([]byte("only a base"), []byte{})
	f.Fuzz(func(t *testing.T, base, text []byte) {
		if got := patch(base, new(differ).diff(base, text)); !bytes.Equal(got, text) {
			t.Fatalf("got %x", got)
		}
	})
}
