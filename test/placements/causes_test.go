package placements

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

// access is the cluster and the user of a kubeconfig.
type access struct {
	*clientcmdapi.Cluster
	user *clientcmdapi.AuthInfo
}

func accessTo(t *testing.T, member int) (*clientcmdapi.Config, access) {
	file, err := clientcmd.LoadFromFile(members[member].Sandbox.Kubeconfig())
	rig.Must(t, err)
	current := file.Contexts[file.CurrentContext]
	return file, access{file.Clusters[current.Cluster], file.AuthInfos[current.AuthInfo]}
}

// registerEdited registers member 0 with a kubeconfig that has been changed.
func (s *site) registerEdited(edit func(access)) {
	file, own := accessTo(s.t, 0)
	edit(own)
	path := filepath.Join(s.t.TempDir(), "kubeconfig")
	rig.Must(s.t, clientcmd.WriteToFile(*file, path))
	s.registerAt(0, path)
}

// awaitCause waits until member 0's binding has the words in its message, and checks its cause.
func (s *site) awaitCause(cause, words string) (b store.Binding) {
	s.t.Helper()
	rig.Eventually(s.t, "the binding to say "+words, func() error {
		b = s.binding(0)
		if !strings.Contains(b.Message, words) {
			return fmt.Errorf("it is %s: %s", b.Reason, b.Message)
		}
		return nil
	})
	if b.Cause != cause {
		s.t.Fatalf("the cause is %q, not %q", b.Cause, cause)
	}
	return b
}

func (s *site) awaitPlacementSays(words string) {
	s.t.Helper()
	rig.Eventually(s.t, "the placement to say "+words, func() error {
		if reply := s.api.Do(http.MethodGet, s.path, nil).String(); !strings.Contains(reply, words) {
			return fmt.Errorf("it is %s", reply)
		}
		return nil
	})
}

// awaitRolloutNames waits until a rollout names member 0 with the cause, in its message and in its fields.
func (s *site) awaitRolloutNames(r *rig.Rollout, cause, words string) {
	s.t.Helper()
	r.Until("the cause "+cause, func(view *store.Rollout) bool {
		return strings.Contains(view.Message, cause+" in "+s.cluster(0)) && len(view.Failing) == 1 &&
			view.Failing[0].Cause == cause && strings.Contains(view.Failing[0].Message, words)
	})
}

func TestAnUnreachableMemberSaysWhy(t *testing.T) {
	s := newSite(t, 0)
	s.land(spec(v1))
	_, other := accessTo(t, 1)
	const token = "s3cr3t-t0ken"
	for _, c := range []struct {
		cause, words string
		edit         func(access)
	}{
		{"CredentialRefused", "refuses the kubeconfig's credentials", func(a access) { *a.user = *other.user }},
		{"CertificateUntrusted", "not signed by the kubeconfig's certificate authority", func(a access) {
			a.CertificateAuthorityData = other.CertificateAuthorityData
		}},
		{"CertificateUntrusted", "not for the kubeconfig's address", func(a access) {
			a.TLSServerName = "other.invalid"
		}},
		{"CredentialRefused", "refuses the kubeconfig's credentials", func(a access) {
			*a.user = clientcmdapi.AuthInfo{Token: token}
		}},
	} {
		s.registerEdited(c.edit)
		b := s.awaitCause(c.cause, c.words)
		cluster := s.awaitReachable(store.ConditionFalse)
		rig.WantWords(t, cluster.Message, c.words)
		if b.Reason != "Unreachable" || cluster.Cause != c.cause || containsAny(b.Message+cluster.Message, token) {
			t.Errorf("the binding is %+v, and the cluster %+v", b, cluster)
		}
		s.awaitPlacementSays(c.words)
	}

	r := s.roll(v2, "")
	s.awaitRolloutNames(r, "CredentialRefused", "refuses the kubeconfig's credentials")
	s.register(0)
	r.Await(store.PhaseSucceeded, "Completed")
	b, cluster := s.awaitBinding(0, "Available"), s.awaitReachable(store.ConditionTrue)
	if b.Cause+cluster.Cause != "" {
		t.Errorf("the causes %q and %q have stayed", b.Cause, cluster.Cause)
	}
}

func TestAKubeconfigWithoutACredentialSaysWhatItLacks(t *testing.T) {
	s := newSite(t)
	s.registerEdited(func(a access) { *a.user = clientcmdapi.AuthInfo{} })
	s.put(spec(v1))
	rig.WantWords(t, s.awaitBinding(0, "ApplyFailed").Message, "system:anonymous", "cannot")
}

func TestAMemberThatCannotRunThePodsSaysWhy(t *testing.T) {
	s := newSite(t, 0)
	const missing = "web:v2-pull-error"
	s.land(spec(v1))
	r := s.roll(missing, "")
	if b := s.awaitCause("ImagePullBackOff", missing); b.Reason != "Starting" || b.Failed {
		t.Errorf("the binding is %+v", b)
	}
	s.awaitPlacementSays("ImagePullBackOff in container app")
	s.awaitRolloutNames(r, "ImagePullBackOff", missing)
	r.Do("abort")
	rig.WantWords(t, r.Await(store.PhaseRolledBack, "Aborted").Message, "ImagePullBackOff")
	if b := s.awaitBinding(0, "Available"); b.Cause != "" {
		t.Errorf("the cause %s has stayed", b.Cause)
	}

	s.put(spec("web:v3-crash-loop"))
	s.awaitCause("CrashLoopBackOff", "web:v3-crash-loop")
	s.put(spec(v3, override(0, "{op: add, path: /spec/template/spec/priorityClassName, value: missing}")))
	s.awaitCause("FailedCreate", "refuses its pods")
}
