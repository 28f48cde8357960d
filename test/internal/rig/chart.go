package rig

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/deploy"
	"tidegate.dev/tidegate/k8s/sandbox"
)

const (
	// System is the namespace of the chart.
	System = "tidegate-system"
	// tokenSecret is the Secret with the key that signs the rig's tokens.
	tokenSecret = "rig"
)

// Helm runs helm as an administrator in the system namespace, from the root of the source tree.
func (r *Rig) Helm(args ...string) (output string, err error) {
	return r.RunHelm(context.Background(), "helm", args...)
}

// RunHelm is Helm with a choice of program, such as helm3 or helm4. It kills the process if ctx ends.
func (r *Rig) RunHelm(ctx context.Context, program string, args ...string) (output string, err error) {
	path, err := sandbox.Program(ctx, program, nil)
	if err != nil {
		return "", err
	}
	root, err := Root()
	if err != nil {
		return "", err
	}
	cmd := exec.CommandContext(ctx, path, "--kubeconfig", r.Sandbox.Kubeconfig(), "--namespace", System)
	cmd.Args = append(cmd.Args, args...)
	cmd.Dir = root
	cmd.Env = append(os.Environ(), "KUBECACHEDIR="+filepath.Join(r.Sandbox.Dir(), "helm-cache"))
	text, err := cmd.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("helm %s: %w: %s", strings.Join(args, " "), err, text)
	}
	return string(text), err
}

// Install installs or upgrades the chart, for this rig's tokens and Redis, with more values such as
// "logs.requests=true". Its Deployments have no pods, since the sandbox runs no containers: Run starts processes.
func (r *Rig) Install(values ...string) error {
	ctx := context.Background()
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: System}}
	secret := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: System, Name: tokenSecret},
		Data:       map[string][]byte{"key": r.secret},
	}
	for _, object := range []client.Object{namespace, secret} {
		if err := r.Kube.Create(ctx, object); client.IgnoreAlreadyExists(err) != nil {
			return err
		}
	}
	defaults := []string{
		"api.replicas=0,controller.replicas=0,api.rateLimit=0,logs.format=text",
		"auth.tokens.existingSecret=" + tokenSecret,
		"redis.mode=external,redis.external.addresses={" + strings.TrimPrefix(r.Sandbox.RedisURL(), "redis://") + "}",
	}
	args := []string{"upgrade", "--install", "tidegate", "./deploy"}
	for _, value := range append(defaults, values...) {
		args = append(args, "--set", value)
	}
	if _, err := r.Helm(args...); err != nil {
		return err
	}
	r.installed.Store(true)
	r.hasOwnValues.Store(len(values) > 0)
	return poll(ctx, func() error { return deploy.CheckCRDs(ctx, r.Kube) })
}

// Container returns the arguments and the variables of a Deployment of the system namespace as a kubelet would
// give them, and its account. Mounted files are written to the sandbox's folder, and the arguments lead there.
func (r *Rig) Container(name string) (args, env []string, account string, err error) {
	var deployment appsv1.Deployment
	if err := r.getInSystem(name, &deployment); err != nil {
		return nil, nil, "", err
	}
	pod := deployment.Spec.Template.Spec
	container := pod.Containers[0]
	var replacements []string
	for _, variable := range container.Env {
		value := []byte(variable.Value)
		if from := variable.ValueFrom; from != nil {
			value, err = r.secretValue(from.SecretKeyRef.Name, from.SecretKeyRef.Key)
			if err != nil {
				return nil, nil, "", err
			}
		}
		env = append(env, variable.Name+"="+string(value))
		replacements = append(replacements, "$("+variable.Name+")", string(value))
	}
	for i, mount := range container.VolumeMounts {
		if pod.Volumes[i].Name != mount.Name {
			return nil, nil, "", fmt.Errorf("the mount %s does not have the index of its volume", mount.Name)
		}
		dir, err := r.mount(pod.Volumes[i].VolumeSource)
		if err != nil {
			return nil, nil, "", err
		}
		replacements = append(replacements, mount.MountPath+"/", dir+"/")
	}
	for _, arg := range container.Args {
		args = append(args, strings.NewReplacer(replacements...).Replace(arg))
	}
	return args, env, pod.ServiceAccountName, nil
}

// mount writes a Secret or ConfigMap volume that has one item to a new folder.
func (r *Rig) mount(volume corev1.VolumeSource) (dir string, err error) {
	var item corev1.KeyToPath
	var content []byte
	if volume.Secret != nil {
		item = volume.Secret.Items[0]
		content, err = r.secretValue(volume.Secret.SecretName, item.Key)
	} else {
		var config corev1.ConfigMap
		err = r.getInSystem(volume.ConfigMap.Name, &config)
		item = volume.ConfigMap.Items[0]
		content = []byte(config.Data[item.Key])
	}
	if err != nil {
		return "", err
	}
	dir, err = os.MkdirTemp(r.Sandbox.Dir(), "volume-")
	if err != nil {
		return "", err
	}
	return dir, os.WriteFile(filepath.Join(dir, item.Path), content, 0o600)
}

func (r *Rig) getInSystem(name string, object client.Object) error {
	return r.Kube.Get(context.Background(), client.ObjectKey{Namespace: System, Name: name}, object)
}

func (r *Rig) secretValue(name, key string) ([]byte, error) {
	var secret corev1.Secret
	err := r.getInSystem(name, &secret)
	if err == nil && secret.Data[key] == nil {
		err = fmt.Errorf("the Secret %s has no key %s", name, key)
	}
	return secret.Data[key], err
}

// KubeconfigOf writes a kubeconfig with a real token of a service account.
func (r *Rig) KubeconfigOf(namespace, account string) (path string, err error) {
	token := &authenticationv1.TokenRequest{
		Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(24 * 60 * 60))},
	}
	owner := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: account}}
	if err := r.Kube.SubResource("token").Create(context.Background(), owner, token); err != nil {
		return "", err
	}
	config, err := clientcmd.LoadFromFile(r.Sandbox.Kubeconfig())
	if err != nil {
		return "", err
	}
	for user := range config.AuthInfos {
		config.AuthInfos[user] = &clientcmdapi.AuthInfo{Token: token.Status.Token}
	}
	dir, err := os.MkdirTemp(r.Sandbox.Dir(), "account-")
	if err != nil {
		return "", err
	}
	path = filepath.Join(dir, "kubeconfig")
	return path, clientcmd.WriteToFile(*config, path)
}
