package ca

import (
	"bytes"
	"testing"
	"time"
)

func TestANewAuthorityIsTrustedLongBeforeItSigns(t *testing.T) {
	start := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	var stored []byte
	for _, c := range []struct{ day, wantCount, wantSigner int }{
		{0, 1, 0}, {274, 1, 0}, {276, 2, 0}, {334, 2, 0}, {336, 2, 1}, {366, 1, 0},
	} {
		now := start.Add(time.Duration(c.day) * day)
		all, err := Parse(stored).Rotated(now)
		if err != nil || len(all) != c.wantCount {
			t.Fatalf("day %d: got %d authorities and %v, want %d", c.day, len(all), err, c.wantCount)
		}
		signer, err := all.Signer(now)
		if err != nil || !signer.Equal(&all[c.wantSigner]) {
			t.Errorf("day %d: authority %d does not sign: %v", c.day, c.wantSigner, err)
		}
		if bytes.Contains(all.Bundle(), []byte("KEY-----")) {
			t.Errorf("day %d: the bundle has a key", c.day)
		}
		stored = all.EncodeWithKeys()
	}
}
