package notify

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/controller/internal/signed"
)

// The reasons for which a policy's Secret cannot be used.
const (
	reasonNotEnabled        = "NotEnabled"
	reasonSecretNotFound    = "SecretNotFound"
	reasonSecretNotReadable = "SecretNotReadable"
	reasonInvalidSecret     = "InvalidSecret"
	reasonAddressNotAllowed = "AddressNotAllowed"
)

// unusableSecret is a fault that a policy's owner or the server's operator must mend. It quotes nothing of the Secret.
type unusableSecret struct{ reason, message string }

func (u *unusableSecret) Error() string { return u.message }

func unusable(reason, format string, args ...any) error {
	return &unusableSecret{reason, fmt.Sprintf(format, args...)}
}

// readReceiver asks kube-apiserver each time. A cache would need the right to list Secrets, and would hold all of them.
func readReceiver(ctx context.Context, kube client.Reader, o Options, to destination) (*Receiver, error) {
	const advice = "its operator allows prefixes with --notify-url-prefix"
	name := to.secret.Name
	if len(o.Prefixes) == 0 {
		return nil, unusable(reasonNotEnabled, "this server sends no notifications for policies; %s", advice)
	}
	var secret corev1.Secret
	switch err := kube.Get(ctx, to.secret, &secret); {
	case apierrors.IsNotFound(err):
		return nil, unusable(reasonSecretNotFound, "namespace %s has no Secret %s", to.secret.Namespace, name)
	case apierrors.IsForbidden(err):
		return nil, unusable(reasonSecretNotReadable, "Tidegate's controller has no right to get Secret %s", name)
	case err != nil:
		return nil, fmt.Errorf("reading Secret %s: %w", name, err)
	}

	// A Secret that was made from a file ends with a line end, and may begin with a byte order mark.
	address := strings.TrimSpace(strings.TrimPrefix(string(secret.Data["url"]), "\uFEFF"))
	key, err := signed.ParseKey(secret.Data["key"])
	switch {
	case !signed.IsWebURL(address):
		return nil, unusable(reasonInvalidSecret, `Secret %s needs an entry "url" with an http or https URL`, name)
	case !o.Prefixes.Allow(address):
		const format = "this server does not call the URL in Secret %s; %s"
		return nil, unusable(reasonAddressNotAllowed, format, name, advice)
	case err != nil:
		return nil, unusable(reasonInvalidSecret, `the entry "key" of Secret %s: %v`, name, err)
	case key == nil && to.format == v1alpha1.FormatJSON:
		return nil, unusable(reasonInvalidSecret, `the format json is signed, so Secret %s needs an entry "key"`, name)
	}
	return newReceiver(address, to.format, key, o.DashboardURL), nil
}
