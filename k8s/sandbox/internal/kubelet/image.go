package kubelet

import (
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"strings"
	"time"

	"github.com/distribution/reference"
)

const (
	defaultSlowStart = 3 * time.Second
	// defaultSwap is how long the pull for an in-place image change takes.
	defaultSwap = 300 * time.Millisecond
	// crashLoopRun is how long a crash-loop container lives.
	crashLoopRun = 100 * time.Millisecond
	// never stands for a duration that the image does not name.
	never time.Duration = -1
)

var (
	timedWord = regexp.MustCompile(`(slow-(?:start|stop|pull)|(?:crash|unready|exit|swap)-after)-` +
		`((?:\d+(?:\.\d+)?(?:ms|s|m|h))+)`)
	plainSlow = regexp.MustCompile(`(^|[^a-z])slow($|[^a-z])`)
)

// image is an image's identity, and the behaviour that the words in its name ask for.
type image struct {
	spec string // as the pod spells it
	name string // as a runtime reports it
	id   string

	pullFailure string // the reason why it cannot run, or ""
	neverReady  bool
	startup     time.Duration // from start to ready
	unreadyIn   time.Duration // from the end of startup, or never
	exitIn      time.Duration // from the end of startup, or never
	exitCode    int32
	shutdown    time.Duration
	uncleanStop bool
	pull        time.Duration
	swapAfter   time.Duration // from an in-place change to this image until the kubelet sees it, or never
}

// pullInPlace is how long the pull takes after an in-place change to the image.
func (img *image) pullInPlace() time.Duration {
	if img.pull == 0 && img.swapAfter == never {
		return defaultSwap
	}
	return img.pull
}

func parseImage(spec string) image {
	img := image{spec: spec, name: spec, unreadyIn: never, exitIn: never, swapAfter: never}
	named, err := reference.ParseNormalizedNamed(spec)
	if err != nil {
		img.pullFailure = reasonInvalidName
		return img
	}
	named = reference.TagNameOnly(named)
	img.name = named.String()
	words := reference.Path(named)
	if tagged, ok := named.(reference.Tagged); ok {
		words += ":" + tagged.Tag()
	}
	switch pinned, ok := named.(reference.Digested); {
	case ok:
		img.id = named.Name() + "@" + pinned.Digest().String()
	case strings.Contains(words, "same-digest"):
		img.id = named.Name() + "@sha256:" + digest(named.Name())
	default:
		img.id = named.Name() + "@sha256:" + digest(img.name)
	}
	img.readWords(words)
	return img
}

func (img *image) readWords(words string) {
	if plainSlow.MatchString(strings.NewReplacer("slow-stop", "", "slow-pull", "").Replace(words)) {
		img.startup = defaultSlowStart
	}
	for _, match := range timedWord.FindAllStringSubmatch(words, -1) {
		duration, err := time.ParseDuration(match[2])
		if err != nil {
			continue
		}
		switch match[1] {
		case "slow-start":
			img.startup = duration
		case "slow-stop":
			img.shutdown = duration
		case "slow-pull":
			img.pull = duration
		case "crash-after":
			img.exitIn, img.exitCode = duration, 1
		case "exit-after":
			img.exitIn, img.exitCode = duration, 0
		case "unready-after":
			img.unreadyIn = duration
		case "swap-after":
			img.swapAfter = duration
		}
	}
	img.neverReady = strings.Contains(words, "never-ready")
	img.uncleanStop = strings.Contains(words, "unclean-stop")
	if strings.Contains(words, "crash-loop") {
		img.neverReady, img.exitIn, img.exitCode = true, crashLoopRun, 1
	}
	if strings.Contains(words, "pull-error") {
		img.pullFailure = reasonPullError
	}
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}
