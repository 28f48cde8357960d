package rollout

import "fmt"

// ordinal names the batch at an index for people: 0 is "1st". The API's indexes count from 0 and the dashboard's
// numbers from 1, so "batch 1" in a message would be a different batch to each reader.
func ordinal(index int32) string {
	n := int64(index) + 1
	suffix := "th"
	if isTeen := n%100/10 == 1; !isTeen {
		switch n % 10 {
		case 1:
			suffix = "st"
		case 2:
			suffix = "nd"
		case 3:
			suffix = "rd"
		}
	}
	return fmt.Sprint(n, suffix)
}
