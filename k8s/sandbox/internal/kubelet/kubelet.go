// Package kubelet simulates nodes: it binds pods, runs nothing, and reports what a real kubelet
// would. Words in an image's name choose how its containers behave; docs/development.md lists them.
package kubelet

import (
	"context"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
)

// workers mostly wait for kube-apiserver, so there are more of them than cores.
const workers = 16

// Kubelet is a running simulated node.
type Kubelet struct {
	core        corev1client.CoreV1Interface
	log         *slog.Logger
	pods, nodes cache.Store
	queue       workqueue.TypedRateLimitingInterface[string]

	runs sync.Map // a pod's key to its podRun; the queue gives each key to one worker at a time
	// servers is nil unless the pods answer requests.
	servers *podServers

	cancel  context.CancelFunc
	running sync.WaitGroup
}

// Options configures Start.
type Options struct {
	// Version is the kubelet's, such as "v1.30.3".
	Version string
	// ServeHTTP has running containers answer on their ports. PodRange must be local for that.
	ServeHTTP bool
}

// Start registers a node, and runs its pods until Stop. ctx bounds only the start.
func Start(ctx context.Context, config *rest.Config, o Options, log *slog.Logger) (*Kubelet, error) {
	config = rest.CopyConfig(config)
	config.ContentType = runtime.ContentTypeProtobuf
	config.UserAgent = "sandbox-kubelet"
	core, err := corev1client.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	if _, err := core.Nodes().Create(ctx, newNode(o.Version, time.Now()), metav1.CreateOptions{}); err != nil {
		return nil, err
	}

	// client-go logs through the context, which keeps a restart of kube-apiserver off the caller's stderr.
	life, cancel := context.WithCancel(logr.NewContextWithSlogLogger(context.Background(), log))
	backoff := workqueue.NewTypedItemExponentialFailureRateLimiter[string](10*time.Millisecond, time.Second)
	k := &Kubelet{core: core, log: log, cancel: cancel, queue: workqueue.NewTypedRateLimitingQueue(backoff)}
	if o.ServeHTTP {
		k.servers = &podServers{byPod: map[string]map[socket]*http.Server{}}
	}
	var podsSynced, nodesSynced cache.InformerSynced
	k.pods, podsSynced = k.watch(life, "pods", &corev1.Pod{}, k.enqueue)
	k.nodes, nodesSynced = k.watch(life, "nodes", &corev1.Node{}, k.nodeChanged)
	if !cache.WaitForCacheSync(ctx.Done(), podsSynced, nodesSynced) {
		k.Stop()
		return nil, ctx.Err()
	}
	for range workers {
		k.running.Go(func() { k.work(life) })
	}
	return k, nil
}

// Stop returns once the kubelet's goroutines have ended.
func (k *Kubelet) Stop() {
	k.cancel()
	k.queue.ShutDown()
	k.running.Wait()
	k.servers.closeAll()
}

func (k *Kubelet) watch(
	ctx context.Context, resource string, kind runtime.Object, changed func(any),
) (cache.Store, cache.InformerSynced) {
	source := cache.NewListWatchFromClient(k.core.RESTClient(), resource, metav1.NamespaceAll, fields.Everything())
	store, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: source,
		ObjectType:    kind,
		Handler: cache.ResourceEventHandlerFuncs{
			AddFunc: changed, UpdateFunc: func(_, object any) { changed(object) }, DeleteFunc: changed,
		},
		// Managed fields are half of a pod's size, and a write without them keeps the stored ones.
		Transform: func(object any) (any, error) {
			if meta, ok := object.(metav1.Object); ok {
				meta.SetManagedFields(nil)
			}
			return object, nil
		},
	})
	k.running.Go(func() { informer.RunWithContext(ctx) })
	return store, informer.HasSynced
}

func (k *Kubelet) enqueue(pod any) {
	if key, err := cache.DeletionHandlingMetaNamespaceKeyFunc(pod); err == nil {
		k.queue.Add(key)
	}
}

// nodeChanged queues the node, its pods, and those that have not started: their node may now exist, or this one fit.
func (k *Kubelet) nodeChanged(node any) {
	name, err := cache.DeletionHandlingMetaNamespaceKeyFunc(node)
	if err != nil {
		return
	}
	k.queue.Add(name)
	for _, object := range k.pods.List() {
		if pod := object.(*corev1.Pod); pod.Status.StartTime == nil || pod.Spec.NodeName == name {
			k.enqueue(pod)
		}
	}
}

func (k *Kubelet) work(ctx context.Context) {
	for {
		key, closed := k.queue.Get()
		if closed || ctx.Err() != nil {
			return
		}
		// After a conflict or for a missing pod, a watch event is on its way and will queue the pod again.
		if err := k.sync(ctx, key); err == nil || apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
			k.queue.Forget(key)
		} else {
			if k.queue.NumRequeues(key) == 0 {
				k.log.Warn("retrying", "key", key, "error", err)
			}
			k.queue.AddRateLimited(key)
		}
		k.queue.Done(key)
	}
}

func (k *Kubelet) sync(ctx context.Context, key string) error {
	if isNode := !strings.Contains(key, "/"); isNode {
		return k.syncNode(ctx, key)
	}
	object, found, err := k.pods.GetByKey(key)
	if err != nil || !found {
		k.runs.Delete(key)
		k.servers.close(key)
		return err
	}
	pod := object.(*corev1.Pod)
	node := k.simulatedNode(pod.Spec.NodeName)
	switch {
	case pod.Spec.NodeName == "":
		return k.schedule(ctx, pod)
	case node == nil:
		return nil
	case isUnreachable(node):
		k.servers.close(key)
		return k.markUnready(ctx, pod)
	case ended(pod.Status.Phase):
		k.servers.close(key)
		return k.finishDeletion(ctx, pod)
	default:
		return k.run(ctx, key, pod, node)
	}
}

// run keeps a step only if kube-apiserver accepts its status. So every step is visible, and none is taken
// on a stale spec, such as an image that has already been changed back.
func (k *Kubelet) run(ctx context.Context, key string, pod *corev1.Pod, node *corev1.Node) error {
	now := time.Now()
	stored, _ := k.runs.Load(key)
	run, known := stored.(podRun)
	if !known || run.uid != pod.UID {
		run = newPodRun(pod, traitsOf(node.Status.NodeInfo.KubeletVersion), nextPodIP(), now)
		k.runs.Store(key, run) // the address and start time hold even if a reply is lost
	}
	run, wake := step(run, pod, now)
	if k.servers != nil {
		// Before the status, so that no pod is ready that does not listen yet.
		t := &clock{now: now, wake: wake}
		if err := k.servers.set(key, run.sockets(pod, t)); err != nil {
			return err
		}
		wake = t.wake
	}
	if err := k.writeStatus(ctx, pod, run.report(pod, now)); err != nil {
		return err
	}
	k.runs.Store(key, run)
	if !wake.IsZero() {
		k.queue.AddAfter(key, time.Until(wake))
	}
	return nil
}

// writeStatus carries the pod's resourceVersion, so it cannot undo an eviction that it has not seen.
func (k *Kubelet) writeStatus(ctx context.Context, pod *corev1.Pod, status *corev1.PodStatus) error {
	if equality.Semantic.DeepEqual(&pod.Status, status) {
		return nil
	}
	updated := *pod
	updated.Status = *status
	// The raw request spares decoding a reply that the watch delivers anyway.
	return k.core.RESTClient().Put().Namespace(pod.Namespace).Resource("pods").Name(pod.Name).
		SubResource("status").Body(&updated).Do(ctx).Error()
}

// finishDeletion removes a pod whose containers have stopped. After that only finalizers hold it.
func (k *Kubelet) finishDeletion(ctx context.Context, pod *corev1.Pod) error {
	if grace := pod.DeletionGracePeriodSeconds; grace == nil || *grace == 0 {
		return nil
	}
	return k.core.Pods(pod.Namespace).Delete(ctx, pod.Name, metav1.DeleteOptions{
		GracePeriodSeconds: new(int64(0)),
		Preconditions:      metav1.NewUIDPreconditions(string(pod.UID)),
	})
}
