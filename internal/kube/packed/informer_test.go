package packed

import (
	"bufio"
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"reflect"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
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
	firstPage := podList(2)
	firstPage.Continue = "more"
	whole := encode(t, runtime.ContentTypeProtobuf, podList(3))
	replies := make(chan []byte, 1)
	queries := make(chan string, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		queries <- r.URL.RawQuery
		_, _ = w.Write(<-replies)
	}))
	defer server.Close()
	core, err := corev1client.NewForConfig(&rest.Config{Host: server.URL})
	must(t, err)
	n := newPodInformer(t)
	n.server = core.RESTClient()

	var got []string
	for _, call := range []struct {
		options metav1.ListOptions
		reply   []byte
	}{
		{metav1.ListOptions{ResourceVersion: "0"}, whole[:len(whole)/2]},
		{metav1.ListOptions{ResourceVersion: "0"}, encode(t, runtime.ContentTypeProtobuf, firstPage)},
		{metav1.ListOptions{Continue: "more"}, whole},
		{metav1.ListOptions{ResourceVersion: "7"}, whole},
	} {
		replies <- call.reply
		_, err := n.listFromServer(t.Context(), call.options)
		got = append(got, fmt.Sprint(<-queries, " ", err == nil))
	}
	want := []string{"resourceVersion=0 false", "limit=500 true", "continue=more&limit=500 true", "resourceVersion=7 true"}
	if !slices.Equal(got, want) {
		t.Fatalf("got %q, want %q", got, want)
	}
}
