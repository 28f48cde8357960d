package store

import (
	"encoding/json"
	"math/big"
	"regexp"
	"testing"
)

var wholeNumber = regexp.MustCompile(`^[\s\v\x{85}\p{Z}]*([-+]?[0-9]+)[\s\v\x{85}\p{Z}]*(%?)[\s\v\x{85}\p{Z}]*$`)

// A text is taken exactly if it is a decimal number that fits, and then it keeps its value in every form.
func FuzzIntOrPercent(f *testing.F) {
	for _, seed := range []string{
		"3", "50%", " 50 % ", "010", "+1", "-1", "0x10", "1_0", "1e2", "1.5", "%", "5%%", "", "null",
		"2147483647", "2147483648", "4294967297%", `"50%"`, "٣",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, err := ParseIntOrPercent(text)
		match := wholeNumber.FindStringSubmatch(text)
		var want *big.Int
		if match != nil {
			want, _ = new(big.Int).SetString(match[1], 10)
		}
		fits := want != nil && want.IsInt64() && want.Int64() == int64(int32(want.Int64()))
		if fits != (err == nil) {
			t.Fatalf("%q gives %v and the error %v", text, got, err)
		}
		if err != nil {
			if len(err.Error()) > 600 {
				t.Fatalf("the error has %d bytes", len(err.Error()))
			}
			return
		}
		if int64(got.Value) != want.Int64() || got.Percent != (match[2] == "%") {
			t.Fatalf("%q is read as %v", text, got)
		}
		for _, value := range []any{got, got.String(), text} {
			encoded, _ := json.Marshal(value)
			var decoded IntOrPercent
			if err := json.Unmarshal(encoded, &decoded); err != nil || decoded != got {
				t.Fatalf("%s is read as %v, not %v: %v", encoded, decoded, got, err)
			}
		}
	})
}
