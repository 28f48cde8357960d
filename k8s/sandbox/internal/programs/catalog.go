package programs

const (
	etcdVersion = "3.4.16"
	helmVersion = "4.2.0"
)

// program says where one program can be installed from.
type program struct {
	// commands are the names of its executable, the preferred one first.
	commands []string
	// conda is its conda-forge package.
	conda string
	// debian is its Debian package, where conda-forge has none.
	debian string
	// release locates its makers' download. It is nil where the sandbox uses none.
	release func(f *finder, name string) release
	// byHand completes the sentence "Install ...".
	byHand string
}

var catalog = map[string]program{
	"kube-apiserver":          kubernetes("kube-apiserver", newestKubernetes),
	"kube-controller-manager": kubernetes("kube-controller-manager", newestKubernetes),
	"kubectl":                 kubernetes("kubectl", newestKubernetes),
	"etcd": {
		commands: []string{"etcd"},
		conda:    "etcd=" + etcdVersion,
		release:  etcdRelease,
		byHand:   "etcd 3.4 or later (`apt install etcd-server`, or https://etcd.io/docs/latest/install/)",
	},
	"redis-server": {
		commands: []string{"redis-server", "valkey-server"},
		conda:    "valkey-server",
		byHand:   "Redis or Valkey (`apt install redis-server`, or `dnf install valkey`)",
	},
	"prometheus": {
		commands: []string{"prometheus"},
		conda:    "prometheus",
		byHand:   "Prometheus (`apt install prometheus`, or https://prometheus.io/download/)",
	},
	"promtool": {
		commands: []string{"promtool"},
		debian:   "prometheus",
		byHand:   "promtool (`apt install prometheus`, or https://prometheus.io/download/)",
	},
	"helm": {
		commands: []string{"helm"},
		conda:    "kubernetes-helm=" + helmVersion,
		release:  helmRelease,
		byHand:   "Helm 3.17 or later (https://helm.sh/docs/intro/install/)",
	},
	"npm": {
		commands: []string{"npm"},
		conda:    "nodejs=22",
		byHand:   "Node.js 20.19 or later, with npm (https://nodejs.org)",
	},
	"golangci-lint": {
		commands: []string{"golangci-lint"},
		conda:    "golangci-lint=2.12.2",
		byHand:   "golangci-lint 2.12 (https://golangci-lint.run)",
	},
}
