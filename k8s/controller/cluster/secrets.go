package cluster

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

const (
	// annotationUsed marks a Secret that its cluster has named. It has the Secret's own UID, so a restored copy does
	// not count as marked.
	annotationUsed = "tidegate.dev/used"
	// unusedLifetime is how long a Secret may wait for a cluster to name it. That outlasts the time between the API's
	// two writes, the Secret's and the Cluster's, and a restore from a backup.
	unusedLifetime = time.Hour
)

// secretAction is what becomes of a Secret that the API made for a cluster.
type secretAction int

const (
	keepSecret secretAction = iota
	markUsed
	awaitUse
	deleteSecret
)

// decideSecret takes the name of the Secret that the cluster has now, which is empty if the cluster is gone.
func decideSecret(secret *corev1.Secret, nameInUse string, now time.Time) secretAction {
	inUse := secret.Name == nameInUse
	marked := secret.Annotations[annotationUsed] == string(secret.UID)
	switch {
	case inUse && marked:
		return keepSecret
	case inUse:
		return markUsed
	case marked || now.After(expiryOf(secret)):
		return deleteSecret
	}
	return awaitUse
}

func expiryOf(secret *corev1.Secret) time.Time { return secret.CreationTimestamp.Add(unusedLifetime) }

// sweepSecrets deletes the Secrets that the API made for a cluster and that it no longer names. The API
// cannot: it may only create Secrets, since any other write would also let it read them.
func (c *reconciler) sweepSecrets(ctx context.Context, cluster, nameInUse string) (wakeAt time.Time, err error) {
	var secrets corev1.SecretList
	ofCluster := client.MatchingLabels{v1alpha1.LabelCluster: cluster}
	if err := c.cache.List(ctx, &secrets, client.InNamespace(c.systemNamespace), ofCluster); err != nil {
		return time.Time{}, err
	}
	for i := range secrets.Items {
		secret := &secrets.Items[i]
		switch decideSecret(secret, nameInUse, time.Now()) {
		case keepSecret:
		case markUsed:
			before := secret.DeepCopy()
			metav1.SetMetaDataAnnotation(&secret.ObjectMeta, annotationUsed, string(secret.UID))
			err = c.kube.Patch(ctx, secret, client.MergeFrom(before))
		case awaitUse:
			wakeAt = expiryOf(secret)
		case deleteSecret:
			err = c.kube.Delete(ctx, secret)
		}
		if err != nil {
			return wakeAt, err
		}
	}
	return wakeAt, nil
}
