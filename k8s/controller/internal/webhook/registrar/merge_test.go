package registrar

import (
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func parseSelector(t *testing.T, text string) *metav1.LabelSelector {
	t.Helper()
	selector, err := metav1.ParseToLabelSelector(text)
	if err != nil {
		t.Fatal(err)
	}
	return selector
}

func TestMergingSelectors(t *testing.T) {
	// We write first, somebody changes that to edited, and then we want next.
	for name, c := range map[string]struct {
		first, edited, next, want string
		losesRecord               bool
	}{
		"a term is added":     {first: "a in (1)", edited: "a in (1),!z", next: "a in (1,2)", want: "a in (1,2),!z"},
		"a label is added":    {first: "a=1", edited: "a=1,z=1", next: "b=1", want: "b=1,z=1"},
		"our term is dropped": {first: "a,b", edited: "a,b,!z", next: "a", want: "a,!z"},
		"our term is removed": {first: "a,b", edited: "b", next: "a,b", want: "a,b"},
		"our list is edited":  {first: "a in (1)", edited: "a in (1,9)", next: "a in (1,2)", want: "a in (1,2)"},
		"our exclusion is widened": {
			first: "a notin (1)", edited: "a notin (1,9)", next: "a notin (1)", want: "a notin (1,9)",
		},
		"there is no record": {first: "a,b", edited: "a,b", next: "a", want: "a", losesRecord: true},
	} {
		t.Run(name, func(t *testing.T) {
			hooks := func(namespaces string) []admissionv1.MutatingWebhook {
				return []admissionv1.MutatingWebhook{{
					Name:              "tenants" + hookSuffix,
					NamespaceSelector: parseSelector(t, namespaces),
					ObjectSelector:    &metav1.LabelSelector{},
				}}
			}
			var registration admissionv1.MutatingWebhookConfiguration
			mergeRegistration(&registration, hooks(c.first))
			registration.Webhooks[0].NamespaceSelector = parseSelector(t, c.edited)
			if c.losesRecord {
				registration.Annotations = nil
			}

			mergeRegistration(&registration, hooks(c.next))
			if got := metav1.FormatLabelSelector(registration.Webhooks[0].NamespaceSelector); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
			again := registration.DeepCopy()
			mergeRegistration(again, hooks(c.next))
			if !equality.Semantic.DeepEqual(&registration, again) {
				t.Errorf("a second merge changes %+v to %+v", registration, again)
			}
		})
	}
}
