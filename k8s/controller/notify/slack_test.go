package notify

import (
	"strings"
	"testing"
	"unicode/utf16"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

func TestEveryEventHasAHeadline(t *testing.T) {
	for _, event := range v1alpha1.NotificationEvents() {
		if headlines[event] == "" {
			t.Errorf("%s has none", event)
		}
	}
}

func TestNoTextMakesALineOfItsOwnOrABlockThatSlackRefuses(t *testing.T) {
	message := forSlack(description{
		ActorReason: "ok\r\nApproved by ada.\u2028Really",
		Labels:      map[string]v1alpha1.LabelValue{"a": v1alpha1.LabelValue(strings.Repeat("🚀&", 1000))},
	}, true)
	if !strings.Contains(message.Text, "\nReason: ok Approved by ada. Really\n") {
		t.Errorf("the text is %s", message.Text)
	}
	for _, block := range message.Blocks {
		if length := len(utf16.Encode([]rune(block.Text.Text))); length == 0 || length > maxBlockLength {
			t.Errorf("a block has the length %d", length)
		}
	}
}
