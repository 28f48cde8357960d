package operations

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"testing"

	"github.com/golang-jwt/jwt/v5"
	"github.com/redis/go-redis/v9"
	"k8s.io/client-go/util/cert"

	"tidegate.dev/tidegate/test/internal/rig"
)

func TestTheChartWithSentinelTLSPasswordsAndOIDC(t *testing.T) {
	t.Parallel()
	r, issuer := spare.Borrow(t), rig.NewIssuer(t)
	chain, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	rig.Must(t, err)
	certFile, keyFile := save(t, string(chain)), save(t, string(key))
	config := func(port, more string) string {
		text := fmt.Sprintf("port 0\ntls-port %s\ntls-cert-file %s\ntls-key-file %s\ntls-ca-cert-file %[2]s\n"+
			"tls-auth-clients no\ntls-replication yes\n%[4]s\n", port, certFile, keyFile, more)
		return save(t, text)
	}
	const passwords = "requirepass p@ss/w#rd\nmasterauth p@ss/w#rd\nrepl-diskless-sync-delay 0\n"
	first, firstPort := freeAddress(t)
	_, secondPort := freeAddress(t)
	sentinel, sentinelPort := freeAddress(t)
	master := startRedis(t, config(firstPort, passwords))
	startRedis(t, config(secondPort, passwords+"replicaof 127.0.0.1 "+firstPort))
	monitor := "requirepass other\nsentinel monitor main 127.0.0.1 " + firstPort + " 1\n" +
		"sentinel auth-pass main p@ss/w#rd\n" +
		"sentinel down-after-milliseconds main 2000\nsentinel failover-timeout main 5000"
	startRedis(t, config(sentinelPort, monitor), "--sentinel")

	dead, _ := freeAddress(t)
	rig.Must(t, r.Install(
		"redis.existingSecret=redis,redis.external.tls=true,redis.external.caSecret=redis,redis.external.addresses={"+
			dead+","+sentinel+"}",
		"redis.external.sentinel.masterName=main,redis.external.sentinel.existingSecret=sentinel",
		"api.tlsSecret=api,auth.tokens.enabled=false,auth.oidc.issuer="+issuer.URL+",auth.oidc.groups.platform.*=admin",
	))
	create := "create secret -n " + rig.System
	passwordFile := save(t, "p@ss/w#rd\r\n")
	kubectl(t, r, create+" generic redis --from-file=password="+passwordFile+" --from-file=ca.crt="+certFile)
	kubectl(t, r, create+" generic sentinel --from-literal=password=other")
	kubectl(t, r, create+" tls api --cert "+certFile+" --key "+keyFile)
	server, err := r.Serve()
	rig.Must(t, err)
	server.AwaitMetrics(t, "tidegate_cache_trusted 1")
	rig.WantRefused(t, server.As(r.Token("ci", "*=admin")).Do(http.MethodGet, "/api/v1/viewer", nil),
		http.StatusUnauthorized)

	run(t, r, "api", "--redis=rediss://"+first).AwaitMetrics(t, "tidegate_cache_trusted 1")
	wrong := run(t, r, "api", "--redis=rediss://"+first, "--redis-password-file", save(t, "guess"))
	wrong.AwaitMetrics(t, "tidegate_cache_up 0")
	rig.WantWords(t, wrong.Log(), "WRONGPASS")
	untrusting := run(t, r, "api", "--redis=rediss://"+first, "--redis-ca-file=")
	untrusting.AwaitMetrics(t, "tidegate_cache_up 0")
	rig.WantWords(t, untrusting.Log(), "unknown authority")

	awaitReplica(t, sentinel)
	rig.Must(t, master.Kill())
	server.AwaitMetrics(t, "tidegate_cache_trusted 0")
	rollsOut(t, r, server.As(issuer.Token(jwt.MapClaims{"groups": "platform"})))
	server.AwaitMetrics(t, "tidegate_cache_trusted 1")
}

// awaitReplica returns once the Sentinel knows where it could fail over to.
func awaitReplica(t *testing.T, address string) {
	options := &redis.Options{Addr: address, Password: "other", TLSConfig: &tls.Config{InsecureSkipVerify: true}}
	sentinel := redis.NewSentinelClient(options)
	defer func() { _ = sentinel.Close() }()
	rig.Eventually(t, "the replica", func() error {
		replicas, err := sentinel.Replicas(t.Context(), "main").Result()
		if len(replicas) == 0 || replicas[0]["master-link-status"] != "ok" {
			return errors.Join(err, fmt.Errorf("the Sentinel knows %v", replicas))
		}
		return nil
	})
}
