package placement

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/distribution/reference"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// keysInAnError bounds the keys that an error lists, since a placement can have a hundred workloads.
const keysInAnError = 20

// ImageKeys returns the keys of a rollout's images that name a slot, from the widest to the narrowest:
// "app", "web/app" and "Deployment/web/app".
func ImageKeys(slot string) []string {
	_, withoutKind, _ := strings.Cut(slot, "/")
	return []string{ContainerOf(slot), withoutKind, slot}
}

// SlotImages has the image of each slot of a placement.
type SlotImages map[string]string

// slotsByKey returns the sorted slots that each key names.
func (s SlotImages) slotsByKey() map[string][]string {
	named := map[string][]string{}
	for _, slot := range slices.Sorted(maps.Keys(s)) {
		for _, key := range slices.Compact(ImageKeys(slot)) {
			named[key] = append(named[key], slot)
		}
	}
	return named
}

// OwnKeys returns, for each slot, the shortest key that names no other.
func (s SlotImages) OwnKeys() map[string]string {
	named := s.slotsByKey()
	keys := map[string]string{}
	for slot := range s {
		keys[slot] = firstKey(ImageKeys(slot), func(key string) bool { return len(named[key]) == 1 })
	}
	return keys
}

// firstKey returns the first key that fits, or else the last.
func firstKey(keys []string, fits func(key string) bool) string {
	if i := slices.IndexFunc(keys, fits); i >= 0 {
		return keys[i]
	}
	return keys[len(keys)-1]
}

// Resolve turns a rollout's images into new images by slot. A key may name several containers only if
// they run one repository: otherwise a front end and a worker that both call theirs "app" would get one image.
func (s SlotImages) Resolve(images map[string]string) (SlotImages, error) {
	named := s.slotsByKey()
	resolved := SlotImages{}
	keyOf := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(images)) {
		slots := named[key]
		if len(slots) == 0 {
			return nil, s.unknownKey(key)
		}
		if !s.shareRepository(slots) {
			return nil, fmt.Errorf("images[%.400s]: the key is ambiguous, because its containers run different "+
				"repositories; use %s", key, s.listKeys(slots))
		}
		if err := v1alpha1.ValidateImage(field.NewPath("images").Key(key), images[key]); err != nil {
			return nil, err
		}
		for _, slot := range slots {
			if other, taken := keyOf[slot]; taken {
				return nil, fmt.Errorf("images[%.400s]: images[%.400s] names the same container; give each one key",
					key, other)
			}
			resolved[slot] = images[key]
			keyOf[slot] = key
		}
	}
	return resolved, nil
}

func (s SlotImages) unknownKey(key string) error {
	has := "none outside Jobs, which cannot change"
	if len(s) > 0 {
		has = s.listKeys(slices.Sorted(maps.Keys(s)))
	}
	return fmt.Errorf("images[%.400s]: the target has no container %.400q; it has %s", key, key, has)
}

func (s SlotImages) shareRepository(slots []string) bool {
	first := repositoryOf(s[slots[0]])
	return !slices.ContainsFunc(slots, func(slot string) bool { return repositoryOf(s[slot]) != first })
}

// repositoryOf drops the tag and the digest. Text that is no image name stands for itself.
func repositoryOf(image string) string {
	named, err := reference.ParseNormalizedNamed(image)
	if err != nil {
		return image
	}
	return named.Name()
}

// listKeys reads "front/app (now front:v1), worker/app (now worker:v1)".
func (s SlotImages) listKeys(slots []string) string {
	keys := s.OwnKeys()
	var listed []string
	for _, slot := range slots[:min(len(slots), keysInAnError)] {
		listed = append(listed, fmt.Sprintf("%.400s (now %.200s)", keys[slot], s[slot]))
	}
	text := strings.Join(listed, ", ")
	if more := len(slots) - len(listed); more > 0 {
		text += fmt.Sprintf(" and %d more", more)
	}
	return text
}

// Describe returns a change of some slots by key, as a rollout's view shows it. Each key is true of every
// container that it names. So a key that the user gave stays, unless its containers start from different
// tags: then narrower keys take its place.
func (s SlotImages) Describe(change SlotImages, given map[string]string) (previous, next map[string]string) {
	named := s.slotsByKey()
	previous, next = map[string]string{}, map[string]string{}
	for slot, image := range change {
		keys := ImageKeys(slot)
		if i := slices.IndexFunc(keys, func(key string) bool { return given[key] != "" }); i >= 0 {
			keys = keys[i:]
		}
		differs := func(other string) bool { return s[other] != s[slot] || change[other] != image }
		key := firstKey(keys, func(key string) bool { return !slices.ContainsFunc(named[key], differs) })
		previous[key], next[key] = s[slot], image
	}
	return previous, next
}
