package loop

import "sigs.k8s.io/controller-runtime/pkg/reconcile"

// byNamespace implements workqueue.Queue, as a round robin. However many requests one team has waiting, another's
// next one waits for only one of them.
type byNamespace struct {
	// turns has each namespace with a waiting request once.
	turns   []string
	waiting map[string][]reconcile.Request
	length  int
}

func (q *byNamespace) Touch(reconcile.Request) {}

func (q *byNamespace) Len() int { return q.length }

func (q *byNamespace) Push(request reconcile.Request) {
	if len(q.waiting[request.Namespace]) == 0 {
		q.turns = append(q.turns, request.Namespace)
	}
	q.waiting[request.Namespace] = append(q.waiting[request.Namespace], request)
	q.length++
}

func (q *byNamespace) Pop() reconcile.Request {
	namespace := q.turns[0]
	q.turns = q.turns[1:]
	waiting := q.waiting[namespace]
	if len(waiting) == 1 {
		delete(q.waiting, namespace)
	} else {
		q.waiting[namespace] = waiting[1:]
		q.turns = append(q.turns, namespace)
	}
	q.length--
	return waiting[0]
}
