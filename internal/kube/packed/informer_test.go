package packed

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
)

var mediaTypes = []string{runtime.ContentTypeProtobuf, runtime.ContentTypeJSON}

func encode(t *testing.T, mediaType string, object runtime.Object) []byte {
	info, _ := runtime.SerializerInfoForMediaType(scheme.Codecs.SupportedMediaTypes(), mediaType)
	text, err := runtime.Encode(scheme.Codecs.EncoderForVersion(info.Serializer, corev1.SchemeGroupVersion), object)
	must(t, err)
	return text
}

func podList(size int) *corev1.PodList {
	list := &corev1.PodList{ListMeta: metav1.ListMeta{ResourceVersion: "7"}}
	for i := range size {
		list.Items = append(list.Items, *newPod("shop", fmt.Sprint("web-", i), "set", i))
	}
	return list
}

func newPodInformer(t *testing.T) *informer[corev1.Pod, *corev1.Pod] {
	return &informer[corev1.Pod, *corev1.Pod]{
		store: newPodStore(t), resource: "pods", decoder: scheme.Codecs.UniversalDeserializer(),
	}
}

func readReply(t *testing.T, reply []byte) (*corev1.PodList, error) {
	var list corev1.PodList
	metadata, err := newPodInformer(t).eachListed(bufio.NewReader(bytes.NewReader(reply)), func(pod *corev1.Pod) error {
		list.Items = append(list.Items, *pod)
		return nil
	})
	list.ListMeta = metadata
	return &list, err
}

func TestAListIsReadWholeOrNotAtAll(t *testing.T) {
	for _, mediaType := range mediaTypes {
		for _, sent := range []*corev1.PodList{podList(0), podList(3)} {
			reply := encode(t, mediaType, sent)
			for size := range len(reply) + 1 {
				got, err := readReply(t, reply[:size])
				isWhole := err == nil && got.ListMeta == sent.ListMeta && reflect.DeepEqual(got.Items, sent.Items)
				if !isWhole && (err == nil || size == len(reply)) {
					t.Fatalf("%d of %d bytes of %s give %v, and the error %v", size, len(reply), mediaType, got, err)
				}
			}
		}
	}
}

func TestAnotherReplyIsNoEmptyList(t *testing.T) {
	replies := [][]byte{[]byte("<html>Sign in</html>"), []byte("{}")}
	for _, mediaType := range mediaTypes {
		replies = append(replies, encode(t, mediaType, &metav1.Status{}), encode(t, mediaType, &corev1.ServiceList{}))
	}
	for _, reply := range replies {
		if _, err := readReply(t, reply); err == nil {
			t.Errorf("%q passes for a list of pods", reply)
		}
	}
}

func TestAListThatBreaksOffIsAskedForInPages(t *testing.T) {
	all := podList(3)
	firstPage := &corev1.PodList{ListMeta: metav1.ListMeta{Continue: "more"}, Items: all.Items[:2]}
	lastPage := &corev1.PodList{ListMeta: all.ListMeta, Items: all.Items[2:]}
	whole := encode(t, runtime.ContentTypeProtobuf, all)
	replies := map[string][]byte{
		"resourceVersion=0":       whole[:len(whole)/2],
		"limit=500":               encode(t, runtime.ContentTypeProtobuf, firstPage),
		"continue=more&limit=500": encode(t, runtime.ContentTypeProtobuf, lastPage),
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = w.Write(replies[r.URL.RawQuery])
	}))
	defer server.Close()
	core, err := corev1client.NewForConfig(&rest.Config{Host: server.URL})
	must(t, err)
	n := newPodInformer(t)
	n.server = core.RESTClient()

	fromCache := metav1.ListOptions{ResourceVersion: "0"}
	if _, err := n.listFromServer(t.Context(), fromCache); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Fatalf("half a list gives %v", err)
	}
	reply, err := n.listFromServer(t.Context(), fromCache)
	must(t, err)
	if list := reply.(*internalversion.List); len(list.Items) != len(all.Items) || list.ListMeta != all.ListMeta {
		t.Fatalf("the pages give %d pods, and %v", len(list.Items), list.ListMeta)
	}
	if n.needsPages {
		t.Error("the next list would ask for pages too")
	}
}
