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
	// annotationUsed marks a Secret that its cluster has named. It has the Secret's own UID, so a restored copy is not marked.
	annotationUsed = "tidegate.dev/used"
	// unusedFor outlasts the time between the API's two writes, the Secret's and the Cluster's, and a restore from a backup.
	unusedFor = time.Hour
)

// sweep deletes the Secrets that the API made for a cluster and that it no longer names. The API
// cannot: it may only create Secrets, since any other write would also let it read them.
func (c *reconciler) sweep(ctx context.Context, name string, cluster *v1alpha1.Cluster) (wakeAt time.Time, err error) {
	var secrets corev1.SecretList
	if err := c.cache.List(
		ctx,
		&secrets,
		client.InNamespace(c.systemNamespace),
		client.MatchingLabels{v1alpha1.LabelCluster: name},
	); err != nil {
		return wakeAt, err
	}
	for i := 0; i < len(secrets.Items) && err == nil; i++ {
		secret := &secrets.Items[i]
		used, expiry := secret.Annotations[annotationUsed] == string(
			secret.UID,
		), secret.CreationTimestamp.Add(
			unusedFor,
		)
		switch named := secret.Name == cluster.Spec.SecretName; {
		case named && !used:
			before := secret.DeepCopy()
			metav1.SetMetaDataAnnotation(&secret.ObjectMeta, annotationUsed, string(secret.UID))
			err = c.kube.Patch(ctx, secret, client.MergeFrom(before))
		case named:
		case used || time.Now().After(expiry):
			err = c.kube.Delete(ctx, secret)
		default:
			wakeAt = expiry
		}
	}
	return wakeAt, err
}
