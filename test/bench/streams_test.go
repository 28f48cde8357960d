package bench

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"tidegate.dev/tidegate/test/internal/rig"
)

// A change is a resize. Its time runs from the request until the last stream has the new plan.
func BenchmarkStreams(b *testing.B) {
	const changes, firstBake = 100, 1000
	r, api := start(b)
	p99 := func(clients int) float64 {
		namespace := r.Namespace(b)
		rollout := gatedRollout(b, r, api, namespace)
		var arrivals [changes]sync.WaitGroup
		var arrived [changes][]time.Time
		for i := range arrived {
			arrived[i] = make([]time.Time, clients)
		}
		for client := range clients {
			stream := api.Follow(b, "/api/v1/namespaces/"+namespace+"/events")
			defer stream.Close()
			stream.Until("Synced")
			for i := range arrivals {
				arrivals[i].Add(1)
			}
			go func() {
				for i := range arrivals {
					for marker := fmt.Sprintf(`"bakeSeconds":%d,`, firstBake+i); ; {
						if event := stream.Next(); event.Name == "closed" {
							b.Errorf("a stream has ended: %s", event.Data)
							break
						} else if strings.Contains(event.Data, marker) {
							break
						}
					}
					arrived[i][client] = time.Now()
					arrivals[i].Done()
				}
			}()
		}
		took := make([]float64, changes)
		for i := range took {
			time.Sleep(150 * time.Millisecond)
			begin := time.Now()
			rollout.Resize(gatedBatches(firstBake+i)).Want(b, http.StatusOK)
			arrivals[i].Wait()
			took[i] = slices.MaxFunc(arrived[i], time.Time.Compare).Sub(begin).Seconds() * 1000
		}
		return rig.Percentile(took, 0.99)
	}
	rig.Medians(b, func(int) figures {
		one, thousand := p99(1), p99(1000)
		return figures{"one-p99-ms": one, "thousand-p99-ms": thousand, "x-one": thousand / one}
	})
}
