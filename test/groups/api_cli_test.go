package groups

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

// cli runs tidegate with the arguments, which hold no space, and returns its standard output.
func (s *apiSite) cli(code int, args string, words ...string) string {
	s.t.Helper()
	binary, err := rig.Binary()
	rig.Must(s.t, err)
	var stdout, stderr strings.Builder
	cmd := exec.Command(binary, strings.Fields(args)...)
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	cmd.Env = []string{
		"TIDEGATE_URL=" + shared.URL,
		"TIDEGATE_TOKEN=" + s.Token("ci", s.namespace+"=admin"),
		"TIDEGATE_NAMESPACE=" + s.namespace,
		"KUBECONFIG=" + s.Sandbox.Kubeconfig(),
	}
	err = cmd.Run()
	output := stdout.String() + stderr.String()
	if cmd.ProcessState.ExitCode() != code {
		s.t.Fatalf("tidegate %s: %v, want exit code %d:\n%s", args, err, code, output)
	}
	rig.WantWords(s.t, output, words...)
	return stdout.String()
}

func (s *apiSite) manifestFile(fields ...string) string {
	path := filepath.Join(s.t.TempDir(), "group.yaml")
	rig.Must(s.t, os.WriteFile(path, []byte(manifest(fields...)), 0o600))
	return path
}

func TestTheCLISteersAGroup(t *testing.T) {
	s := newAPISite(t, "api", "web")
	start := "group start -f " + s.manifestFile(toV2("api", "web")) + " --image web/app=web:v3 --batches api=1:pause"
	s.cli(1, start+" --image db/app=db:v2", "member of the file")
	s.cli(1, start+" --batches 1,100%", "MEMBER=AMOUNT")
	s.cli(0, start+" --dry-run", "nothing was stored", "app: web:v1 -> web:v3", "Member web:", "containers[app].image")
	s.cli(0, start+" --until gate", "release Paused")
	s.cli(5, "group watch release --timeout 300ms", "the group has not ended")
	s.cli(0, "group get release", "Group "+s.namespace+"/release", "deployment/api", "api=1:pause")
	s.cli(0, "group list --phase Paused", "release", "AwaitingApproval")
	s.cli(1, "group resize release --batches api=2", "batches[0] has started")
	s.cli(0, "group resize release --batches api=1:pause,api=100%+web=2", "api=100%+web=2")
	s.cli(0, "group resume release --reason fine --watch", "release Succeeded")
	s.awaitImages(images{"api:v2": 4, "web:v3": 4})
	s.cli(0, start, "made before")
	s.cli(0, "history --action resize", "group/release", "-> api=1:pause,api=100%+web=2,")
	s.cli(0, "rollout list --group release", "release-api-", "release-web-")

	var undo store.RolloutGroup
	rig.Must(t, json.Unmarshal([]byte(s.cli(0, "group undo release --batches web=1:pause -o json")), &undo))
	s.wantEqual(undo.Members[1].Images["app"], "web:v1")
	s.cli(2, "group abort --watch "+undo.Name, "the group was rolled back")
	s.cli(0, "group delete "+undo.Name)
}

func TestTheCLINamesTheMemberAtFault(t *testing.T) {
	s := newAPISite(t, "api", "web")
	file := s.manifestFile(toV2("api", "web"), `batches: [{members: {web: 1}}]`)
	s.cli(4, "group start -w -f "+file+" --image web/app=web:never-ready --progress-deadline 2s", "retry or abort")
	for line := range strings.Lines(s.cli(0, "group status release", "at fault")) {
		s.wantEqual(strings.Contains(line, "at fault"), strings.HasPrefix(line, "  web "))
	}
	shared.Controller.AwaitMetrics(t,
		`tidegate_rollout_stuck{reason="ProgressDeadlineExceeded",rollout="`+s.namespace+`/group/release"} 1`)
}

func TestReleaseFreesWhatAGroupHoldsWithNoServer(t *testing.T) {
	t.Parallel()
	r := spare.Borrow(t)
	server, err := r.Serve()
	rig.Must(t, err)
	s := &apiSite{site: siteOn(t, r)}
	s.deploy("api", "web", "gone")
	s.start(toV2("api", "gone", "web"),
		`batches: [{members: {api: 1}, pause: true}, {members: {api: 100%, gone: 100%, web: 100%}}]`)
	s.awaitGate(0)
	server.Kill()
	rig.Must(t, s.kubectl("", "delete", "deployment/gone"))

	release := "release " + s.namespace + "/RolloutGroup/release"
	s.cli(0, release+" --dry-run", "api is held by rollout release-api-", "web is held by")
	s.holdsAt(images{"api:v1": 3, "api:v2": 1, "web:v1": 4})
	s.cli(0, release, "Released Deployment", "api.", "web.")
	s.wantFree()
	s.awaitImages(images{"api:v1": 4, "web:v1": 4})
	s.cli(0, release, "nothing to release")
	s.cli(1, release+"-2", "not found", "each of its targets")
}
