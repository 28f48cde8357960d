package notify

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf16"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// maxBlockLength is the most that Slack takes in one text. It refuses a whole message with a longer one.
const maxBlockLength = 3000

var (
	headlines = map[v1alpha1.NotificationEvent]string{
		v1alpha1.EventStarted:          "has started",
		v1alpha1.EventAwaitingApproval: "is waiting",
		v1alpha1.EventApproved:         "has an approval",
		v1alpha1.EventPaused:           "is waiting",
		v1alpha1.EventResumed:          "was resumed",
		v1alpha1.EventPromoted:         "was promoted",
		v1alpha1.EventFrozen:           "waits for the end of a freeze",
		v1alpha1.EventBatchFailed:      "has a failed batch",
		v1alpha1.EventAborted:          "was aborted",
		v1alpha1.EventSucceeded:        "has succeeded",
		v1alpha1.EventRolledBack:       "was rolled back",
		v1alpha1.EventFailed:           "has failed",
		v1alpha1.EventOverride:         "has an override",
	}
	// slackEscapes keeps users' text from spelling out a mention or a link.
	slackEscapes = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
)

// slackMessage says everything twice. Slack shows the blocks, whose plain text it does not search for addresses and
// names to link. Text is for its alerts, and for receivers that know no blocks.
type slackMessage struct {
	Text        string       `json:"text"`
	Blocks      []slackBlock `json:"blocks"`
	Markup      bool         `json:"mrkdwn"`
	UnfurlLinks bool         `json:"unfurl_links"`
	UnfurlMedia bool         `json:"unfurl_media"`
}

type slackBlock struct {
	Type string    `json:"type"`
	Text slackText `json:"text"`
}

type slackText struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

func forSlack(d description, isByPerson bool) slackMessage {
	var message slackMessage
	var lines []string
	for _, line := range slackLines(d, isByPerson) {
		// With a line end, a reason could pass for a line of Tidegate's.
		line = slackEscapes.Replace(strings.Join(strings.Fields(line), " "))
		if line != "" {
			lines = append(lines, line)
			message.Blocks = append(message.Blocks, slackBlock{"section", slackText{"plain_text", clip(line)}})
		}
	}
	if link := slackEscapes.Replace(d.URL); link != "" {
		lines = append(lines, link)
		message.Blocks = append(message.Blocks, slackBlock{"section", slackText{"mrkdwn", "<" + link + ">"}})
	}
	message.Text = strings.Join(lines, "\n")
	return message
}

// slackLines names the creator where no one else has acted. A person's message has that person's name.
func slackLines(d description, isByPerson bool) []string {
	change := strings.Join(append([]string{d.Target.String()}, pairs(d.Images)...), ", ")
	lines := []string{fmt.Sprintf("Rollout %s/%s %s (%s)", d.Namespace, d.Name, headlines[d.Event], change), d.Message}
	reason := d.ActorReason
	if !isByPerson {
		lines = append(lines, "Created by "+d.Creator+".")
		reason = d.CreatorReason
	}
	if reason != "" {
		lines = append(lines, "Reason: "+reason)
	}
	if len(d.Labels) > 0 {
		lines = append(lines, "Labels: "+strings.Join(pairs(d.Labels), ", "))
	}
	return lines
}

func pairs[Value ~string](values map[string]Value) (list []string) {
	for _, key := range slices.Sorted(maps.Keys(values)) {
		list = append(list, key+"="+string(values[key]))
	}
	return list
}

// clip counts in UTF-16, which gives the greater length.
func clip(text string) string {
	length := 0
	for i, character := range text {
		length += utf16.RuneLen(character)
		if length >= maxBlockLength {
			return text[:i] + "…"
		}
	}
	return text
}
