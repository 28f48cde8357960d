package member

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"tidegate.dev/tidegate/internal/decode"
)

const inline = "a kubeconfig may hold only inline credentials; `kubectl config view --minify --flatten` makes one"

// CheckKubeconfig judges a kubeconfig that is about to be stored. Beyond ParseKubeconfig, which must go on opening what
// was stored before, it refuses text of which a part would be ignored, or whose aliases would fill the memory.
func CheckKubeconfig(text []byte) error {
	_, err := decode.Request.File(text, decode.Undeclared)
	if syntax, ok := errors.AsType[*decode.SyntaxError](err); ok {
		const advice = "it is not the text of a kubeconfig: " +
			"line %d is not valid, repeats a field or comes after the document's end"
		return fmt.Errorf(advice, syntax.Line)
	}
	if err != nil {
		return fmt.Errorf("it is %w", err)
	}
	_, err = ParseKubeconfig(text)
	return err
}

// ParseKubeconfig refuses whatever would run a program or read a file on this machine. Its errors
// quote nothing from the text, which the libraries' would.
func ParseKubeconfig(text []byte) (*rest.Config, error) {
	file, err := clientcmd.Load(text)
	if err != nil || len(file.Contexts) == 0 {
		return nil, errors.New("it is not the text of a kubeconfig with a context")
	}
	if field := notInline(file); field != "" {
		return nil, fmt.Errorf("it has %s, and %s", field, inline)
	}
	if len(file.Contexts) == 1 {
		file.CurrentContext = slices.Collect(maps.Keys(file.Contexts))[0]
	}
	current := file.Contexts[file.CurrentContext]
	if current == nil || file.Clusters[current.Cluster] == nil || file.AuthInfos[current.AuthInfo] == nil {
		return nil, errors.New("its current-context must name a context that has a cluster and a user")
	}
	if !isPlainHTTPS(file.Clusters[current.Cluster].Server) {
		return nil, errors.New("its server must be an https URL with no user, password or query")
	}
	loader := clientcmd.NewNonInteractiveClientConfig(*file, file.CurrentContext, &clientcmd.ConfigOverrides{}, nil)
	config, err := loader.ClientConfig()
	if err != nil {
		return nil, errors.New("its user or its cluster is not valid; try it with kubectl")
	}
	if _, err := rest.TLSConfigFor(config); err != nil {
		return nil, errors.New("its certificates or its key cannot be used; try it with kubectl")
	}
	return config, nil
}

func isPlainHTTPS(address string) bool {
	server, err := url.Parse(address)
	return err == nil && server.Scheme == "https" && server.Host != "" && server.User == nil && server.RawQuery == ""
}

// notInline names the first field that would run a program or read a file. It looks at every entry, in use or not.
func notInline(file *clientcmdapi.Config) string {
	for _, cluster := range file.Clusters {
		if cluster.CertificateAuthority != "" {
			return "the file path certificate-authority"
		}
	}
	for _, user := range file.AuthInfos {
		switch {
		case user.Exec != nil:
			return "exec"
		case user.AuthProvider != nil:
			return "auth-provider"
		case user.TokenFile != "":
			return "the file path tokenFile"
		case user.ClientCertificate != "":
			return "the file path client-certificate"
		case user.ClientKey != "":
			return "the file path client-key"
		}
	}
	return ""
}
