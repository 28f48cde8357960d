package notify

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	plan "tidegate.dev/tidegate/k8s/plan/rollout"
)

const longestWait = 5 * time.Minute

// tracker keeps the rollouts that are live or have recent news. It outlives them, since one that is being deleted goes
// the moment that it has ended.
type tracker struct {
	mu sync.Mutex
	// byName has each rollout that has had a name, oldest first.
	byName map[types.NamespacedName][]*tracked
}

// tracked is one rollout. What it knows is ahead of the rollout's annotations, which are for the next leader.
type tracked struct {
	latest atomic.Pointer[v1alpha1.Rollout]

	// Only the worker of the rollout's name uses these, so they need no lock.

	// policies has each with receivers that has selected the target, as namespace/name.
	policies sets.Set[string]
	// feeds has one for each audience, by the name of its annotation.
	feeds map[string]*feed
	// written has the annotations as they were last written, which the watch may have yet to show.
	written map[string]string
}

// remember notes a rollout's latest form.
func (k *tracker) remember(r *v1alpha1.Rollout, now time.Time) (isTracked bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	key := client.ObjectKeyFromObject(r)
	for _, t := range k.byName[key] {
		if t.latest.Load().UID == r.UID {
			t.latest.Store(r)
			return true
		}
	}
	if r.Status.Phase.Ended() && !hasRecentHistory(r, now) {
		return false
	}
	t := &tracked{policies: sets.New[string](), feeds: map[string]*feed{}, written: map[string]string{}}
	t.latest.Store(r)
	if k.byName == nil {
		k.byName = map[types.NamespacedName][]*tracked{}
	}
	k.byName[key] = append(k.byName[key], t)
	return true
}

// current drops those of a name's rollouts that have no more to tell, and returns the others. Stored is the UID of the
// one that has the name now, if any does.
func (k *tracker) current(key types.NamespacedName, stored types.UID, now time.Time) []*tracked {
	k.mu.Lock()
	defer k.mu.Unlock()
	left := slices.DeleteFunc(slices.Clone(k.byName[key]), func(t *tracked) bool {
		r := t.latest.Load()
		return (r.UID != stored || r.Status.Phase.Ended()) && !hasRecentHistory(r, now)
	})
	if len(left) == 0 {
		delete(k.byName, key)
		return nil
	}
	k.byName[key] = slices.Clone(left)
	return left
}

func (k *tracker) names() []types.NamespacedName {
	k.mu.Lock()
	defer k.mu.Unlock()
	return slices.Collect(maps.Keys(k.byName))
}

func hasRecentHistory(r *v1alpha1.Rollout, now time.Time) bool {
	return slices.ContainsFunc(r.Status.History, func(entry v1alpha1.HistoryEntry) bool {
		return now.Sub(entry.At.Time) <= maxAge
	})
}

// feedOf starts a feed where the last leader has left it. On a rollout that no other leader has seen, an annotation is
// its author's, and must not keep an override from being told.
func (t *tracked) feedOf(to *audience, r *v1alpha1.Rollout, leadingSince time.Time) *feed {
	name := to.annotation()
	if t.feeds[name] == nil {
		t.feeds[name] = &feed{}
		if r.CreationTimestamp.Time.Before(leadingSince) {
			t.feeds[name].told = r.Annotations[name]
		}
	}
	return t.feeds[name]
}

// unwritten returns the annotations that the next leader needs, and that the rollout lacks.
func (t *tracked) unwritten(r *v1alpha1.Rollout) map[string]string {
	annotations := map[string]string{annotationPolicies: strings.Join(sets.List(t.policies), ",")}
	for name, feed := range t.feeds {
		annotations[name] = feed.lastTold()
	}
	maps.DeleteFunc(annotations, func(name, value string) bool {
		return value == "" || value == r.Annotations[name] || value == t.written[name]
	})
	return annotations
}

// feed is the news of one rollout for one audience. One message is under way at a time, which keeps them in order.
type feed struct {
	mu sync.Mutex
	// told is the ID of the last news that is done with.
	told    string
	sending bool
	retryAt time.Time
}

// begin returns the next news if it is due, and then end must follow. Otherwise it returns when it will be due, or zero
// if there is nothing to wait for.
func (f *feed) begin(r *v1alpha1.Rollout, to *audience, now time.Time) (_ plan.News, retryAt time.Time, isDue bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.sending {
		return plan.News{}, time.Time{}, false
	}
	if now.Before(f.retryAt) {
		return plan.News{}, f.retryAt, false
	}
	for _, news := range plan.AllNewsAfter(r, f.told, now.Add(-maxAge)) {
		if to.wants(news) {
			f.sending = true
			return news, time.Time{}, true
		}
	}
	return plan.News{}, time.Time{}, false
}

// end takes the least time until the next try, or 0 if there is to be none.
func (f *feed) end(news plan.News, wait time.Duration, now time.Time) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.sending = false
	if wait == 0 {
		f.told = news.ID
		return
	}
	// Backing off with the age of the news means that a restart loses no count of tries.
	f.retryAt = now.Add(min(max(wait, now.Sub(news.At.Time)/4), longestWait))
}

func (f *feed) lastTold() string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.told
}
