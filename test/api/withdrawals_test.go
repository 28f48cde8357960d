package api

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"tidegate.dev/tidegate/test/internal/provider"
	"tidegate.dev/tidegate/test/internal/rig"
)

// stdout runs a script that must succeed.
func (s *site) stdout(script string) string {
	s.t.Helper()
	output, err := s.shell(script).Output()
	rig.Must(s.t, err)
	return strings.TrimSpace(string(output))
}

func (s *site) tokenCommand(subject string) string {
	const format = "tidegate token --jwt-secret-file %s --subject %s --grant %s=operator"
	return fmt.Sprintf(format, s.SecretFile, subject, s.namespace)
}

// tokenWith signs a token as another program would, with only the claims that it needs and the given ones.
func (s *site) tokenWith(claims jwt.MapClaims) string {
	secret, err := os.ReadFile(s.SecretFile)
	rig.Must(s.t, err)
	claims["aud"] = "tidegate"
	claims["exp"] = time.Now().Add(time.Hour).Unix()
	claims["grants"] = map[string]string{s.namespace: "viewer"}
	token, err := jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString(secret)
	rig.Must(s.t, err)
	return token
}

func TestAWithdrawalEndsRequestsAndStreamsAtEveryReplica(t *testing.T) {
	t.Parallel()
	s, issuer := newSite(t), provider.Start(t)
	config := save(t, "issuers.yaml", fmt.Appendf(nil, `issuers:
  - {name: corp, url: %q, audiences: [tidegate], rules: [{when: {sub: "*"}, grants: {%s: viewer}}]}`,
		issuer.URL, s.namespace))
	file := save(t, "withdrawals.yaml", []byte("withdrawn: []"))
	replicas := []*rig.Server{
		replica(t, "--oidc-config", config, "--withdrawals-file", file),
		replica(t, "--oidc-config", config, "--withdrawals-file", file, "--redis=", "--redis-password-file="),
	}
	leaked, withoutID := s.stdout(s.tokenCommand("ci")), s.tokenWith(jwt.MapClaims{"sub": "ci"})
	withdrawn := []string{
		leaked,
		withoutID,
		issuer.JWT("ada", nil),
		s.tokenWith(jwt.MapClaims{"sub": "robot", "iat": time.Now().Add(-time.Hour).Unix()}),
	}
	kept := []string{s.stdout(s.tokenCommand("ci")), s.stdout(s.tokenCommand("robot")), s.Token("ada", "*=viewer")}
	leakedID := s.stdout("tidegate token id <<< " + leaked)
	replicas[0].As(leaked).Do(http.MethodPost, s.path+"?dryRun=true", gated)
	awaitLog(t, replicas[0], "tokenId="+leakedID)
	events := "/api/v1/namespaces/" + s.namespace + "/events"
	var streams, sockets, lasting []*rig.Stream
	for _, at := range replicas {
		for _, token := range withdrawn {
			socket := at.As(token).Subscribe(t, fmt.Sprintf(rolloutsChanged, s.namespace))
			socket.Until("null")
			sockets = append(sockets, socket)
			streams = append(streams, at.As(token).Follow(t, events))
		}
		lasting = append(lasting, at.As(kept[0]).Follow(t, events))
	}

	values := fmt.Sprintf("auth: {withdrawn: [{token: %q}, {token: %q}, {subject: 'corp:ada'}, "+
		"{subject: robot, issuedBefore: %q}]}",
		leakedID,
		s.stdout("tidegate token id <<< "+withoutID),
		time.Now().Add(-30*time.Minute).Format(time.RFC3339))
	_, content := chartsFile(t, values, "withdrawals.yaml")
	rig.ReplaceFile(t, file, content)
	for i := range streams {
		streams[i].Until("Error", "UNAUTHENTICATED", "withdrawn")
		streams[i].Until("closed", "EOF")
		sockets[i].Until("closed", "4403", "withdrawn")
	}

	// A file that an editor has emptied brings no token back.
	rig.ReplaceFile(t, file, "")
	for _, at := range replicas {
		awaitLog(t, at, "withdrawals.yaml is empty")
		for _, token := range withdrawn {
			wantRefusal(t, at.As(token).Do(http.MethodPost, s.path, gated), "UNAUTHENTICATED", "withdrawn")
		}
		for _, token := range kept {
			viewerAt(at, token).Want(t, http.StatusOK)
		}
	}
	s.admin.Do(http.MethodPost, s.path, gated).Want(t, http.StatusCreated)
	for _, stream := range lasting {
		stream.Until("Rollout", `"name":"r"`)
	}
}

func TestAWatchOutlastsItsTokenWithATokenCommand(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.admin.Do(http.MethodPost, s.path, gated).Want(t, http.StatusCreated)
	r := s.admin.Rollout(t, s.namespace, "r")
	r.AwaitGate(0)

	// The first token is short-lived. However late it is used, the watch must go on with the second.
	command := fmt.Sprintf(
		`test -e ran && echo again >&2 && exec %[1]s; touch ran; %[1]s --ttl 3s`,
		s.tokenCommand("ci"),
	)
	watch := s.shell("exec tidegate rollout watch r --timeout 2m")
	watch.Env = append(watch.Env, "TIDEGATE_TOKEN_COMMAND="+command)
	stderr, err := watch.StderrPipe()
	rig.Must(t, err)
	rig.Must(t, watch.Start())
	t.Cleanup(func() { _ = watch.Process.Kill() })
	lines := bufio.NewReader(stderr)
	for line := ""; line != "again\n"; {
		line, err = lines.ReadString('\n')
		rig.Must(t, err)
	}
	r.Do("resume")
	rest, err := io.ReadAll(lines)
	rig.Must(t, err)
	if err := watch.Wait(); err != nil || strings.Contains(string(rest), "again\n") {
		t.Errorf("the watch must succeed with the second token: %v\n%s", err, rest)
	}

	token := s.Token("ci", "*=viewer")
	for command, words := range map[string]string{
		"echo " + token + "; exit 3": "--token-command: it failed: exit status 3",
		"echo Bearer " + token:       "--token-command: it must print only the token",
		token:                        "--token-command: there is no such program",
		"echo " + token + "x":        "UNAUTHENTICATED",
	} {
		if output := s.cli(1, words, "rollout list --token-command '"+command+"'"); strings.Contains(output, token) {
			t.Errorf("the error has the token: %s", output)
		}
	}
}

// A running server would pass over such a list, and the token would go on working.
func TestTheChartRefusesABadWithdrawal(t *testing.T) {
	t.Parallel()
	r := rig.Shared()
	for entry, words := range map[string]string{
		"{token: " + r.Token("ci", "a=viewer") + "}": "tidegate token id",
		"{subject: ci, issuedBefore: yesterday}":     "issuedBefore",
	} {
		values := save(t, "values.yaml", []byte("auth: {withdrawn: ["+entry+"]}"))
		if output, err := r.Helm("template", "./deploy", "-f", values); err == nil || !strings.Contains(output, words) {
			t.Errorf("%s gives %.300s", entry, output)
		}
	}
}
