package programs

const (
	etcdVersion  = "3.4.16"
	helmVersion  = "4.2.0"
	helm3Version = "3.19.0"
)

// program says where one program can be installed from.
type program struct {
	// commands are the names of its executable, the preferred one first.
	commands []string
	// conda is its conda-forge package.
	conda string
	// packagedAs is the executable's name in that package, where that is none of the commands.
	packagedAs string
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
	"helm3": helmOfMajor("3", helm3Version),
	"helm4": helmOfMajor("4", helmVersion),
	"traefik": {
		commands: []string{"traefik"},
		conda:    "traefik=3.7.1",
		byHand:   "Traefik 3.7 (https://doc.traefik.io/traefik/)",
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

// helmOfMajor is for tests of how one major version behaves. They cannot take whichever helm is on PATH.
func helmOfMajor(major, version string) program {
	return program{
		commands:   []string{"helm" + major},
		conda:      "kubernetes-helm=" + version,
		packagedAs: "helm",
		byHand:     "Helm " + major + " (https://helm.sh/docs/intro/install/) under the name helm" + major,
	}
}

// packagedNames returns the names that the executable may have in its conda-forge package.
func (p program) packagedNames() []string {
	if p.packagedAs != "" {
		return []string{p.packagedAs}
	}
	return p.commands
}
