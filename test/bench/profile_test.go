package bench

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/discovery"

	"tidegate.dev/tidegate/test/internal/rig"
)

// profileFolder is where profiles are left. Without it, none are taken.
var profileFolder = os.Getenv("PROFILES")

// Profiles of the processor are taken in short takes, which pprof adds up.
const takeSeconds = "2"

func saveProfile(b *testing.B, program, kind string, content []byte) {
	if profileFolder == "" {
		return
	}
	name := fmt.Sprintf("%s.%s.%d.%s", strings.ReplaceAll(b.Name(), "/", "-"), program, time.Now().UnixMilli(), kind)
	if err := os.WriteFile(filepath.Join(profileFolder, name), content, 0o600); err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
}

// profile goes on until the server has gone.
func profile(b *testing.B, server *rig.Server) {
	for profileFolder != "" {
		for kind, path := range map[string]string{"cpu": "profile?seconds=" + takeSeconds, "heap": "heap"} {
			reply := server.Monitor().Do(http.MethodGet, "/debug/pprof/"+path, nil)
			if reply.Status != http.StatusOK {
				return
			}
			saveProfile(b, "tidegate", kind, reply.Body)
		}
	}
}

// profileAPIServer profiles kube-apiserver during a user's turn.
func profileAPIServer(b *testing.B, r *rig.Rig, user string) (stop func()) {
	server, err := discovery.NewDiscoveryClientForConfig(r.Sandbox.Config())
	rig.Must(b, err)
	ctx, stop := context.WithCancel(b.Context())
	go func() {
		for profileFolder != "" {
			take := server.RESTClient().Get().AbsPath("/debug/pprof/profile").Param("seconds", takeSeconds)
			content, err := take.DoRaw(ctx)
			if err != nil {
				return
			}
			saveProfile(b, "kube-apiserver-for-"+user, "cpu", content)
		}
	}()
	return stop
}
