package rollout

import "testing"

func TestMessagesCountBatchesFromOne(t *testing.T) {
	for index, want := range map[int32]string{
		0: "1st", 1: "2nd", 2: "3rd", 3: "4th", 10: "11th", 11: "12th", 12: "13th", 20: "21st", 99: "100th",
	} {
		if got := ordinal(index); got != want {
			t.Errorf("index %d: got %s, want %s", index, got, want)
		}
	}
}
