package cluster

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestWhatBecomesOfASecret(t *testing.T) {
	now := time.Unix(100_000, 0)
	const old = 2 * unusedLifetime
	for name, c := range map[string]struct {
		nameInUse, mark string
		age             time.Duration
		want            secretAction
	}{
		"named for the first time":    {nameInUse: "eu-1", want: markUsed},
		"in use":                      {nameInUse: "eu-1", mark: "uid", age: old, want: keepSecret},
		"replaced":                    {nameInUse: "eu-2", mark: "uid", want: deleteSecret},
		"its cluster is gone":         {mark: "uid", want: deleteSecret},
		"ahead of its cluster":        {want: awaitUse},
		"restored before its cluster": {mark: "an earlier uid", want: awaitUse},
		"never used":                  {age: old, want: deleteSecret},
	} {
		secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{
			Name:              "eu-1",
			UID:               "uid",
			Annotations:       map[string]string{annotationUsed: c.mark},
			CreationTimestamp: metav1.NewTime(now.Add(-c.age)),
		}}
		if got := decideSecret(secret, c.nameInUse, now); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}
