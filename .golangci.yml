version: "2"
run:
  build-tags: [grpcnotrace, kruise, traffic]
linters:
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - exhaustive
    - forbidigo
    - gocognit
    - lll
    - misspell
    - nilerr
    - nolintlint
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    exhaustive:
      default-signifies-exhaustive: true
    gocognit:
      min-complexity: 30
    lll: {line-length: 120, tab-width: 4}
    forbidigo:
      forbid:
        - {pattern: '^time\.(Now|Since|Until|Sleep|After)$', msg: a rule takes the time as an argument}
    # The layers of docs/architecture.md. Of this module, each may import only what it allows.
    # No entry of a list may be a prefix of another: depguard would match only the longer one.
    depguard:
      rules:
        leaves:
          list-mode: lax
          files:
            - '**/internal/kind/**'
            - '**/internal/decode/**'
            - '**/internal/dryrun/**'
            - '**/internal/excerpt/**'
            - '**/internal/nodeid/**'
            - '**/internal/turn/**'
            - '**/internal/wake/**'
            - '**/internal/freeze/**'
            - '**/internal/denial/**'
            - '**/internal/kube/ownership/**'
            - '**/internal/readside/viewcache/**'
            - '**/k8s/internal/admitted/**'
            - '**/web/*.go'
            - '**/deploy/*.go'
            - '!$test'
          deny: [{pkg: tidegate.dev/tidegate}]
        api:
          list-mode: lax
          files:
            - '**/k8s/api/**'
          allow:
            - tidegate.dev/tidegate/k8s/api
            - tidegate.dev/tidegate/internal/kind
            - tidegate.dev/tidegate/internal/freeze
          deny: [{pkg: tidegate.dev/tidegate}]
        plan:
          list-mode: lax
          files:
            - '**/k8s/plan/**'
            - '**/internal/injection/**'
            - '**/internal/kruise/**'
            - '**/internal/gateway/**'
            - '**/internal/traffic/**'
            - '**/internal/restarts/**'
            - '**/internal/rules/**'
            - '**/internal/group/**'
            - '**/internal/enforce/**'
            - '**/internal/kube/podinfo/**'
          allow:
            - tidegate.dev/tidegate/k8s/api
            - tidegate.dev/tidegate/k8s/plan
            - tidegate.dev/tidegate/internal/injection
            - tidegate.dev/tidegate/internal/kruise
            - tidegate.dev/tidegate/internal/gateway
            - tidegate.dev/tidegate/internal/traffic
            - tidegate.dev/tidegate/internal/restarts
            - tidegate.dev/tidegate/internal/rules
            - tidegate.dev/tidegate/internal/group
            - tidegate.dev/tidegate/internal/kube/podinfo
            - tidegate.dev/tidegate/internal/kind
            - tidegate.dev/tidegate/internal/wake
          deny: [{pkg: tidegate.dev/tidegate}]
        kube:
          list-mode: lax
          files:
            - '**/internal/kube/**'
          allow:
            - tidegate.dev/tidegate/k8s/api
            - tidegate.dev/tidegate/k8s/plan
            - tidegate.dev/tidegate/internal/injection
            - tidegate.dev/tidegate/internal/kruise
            - tidegate.dev/tidegate/internal/gateway
            - tidegate.dev/tidegate/internal/traffic
            - tidegate.dev/tidegate/internal/restarts
            - tidegate.dev/tidegate/internal/rules
            - tidegate.dev/tidegate/internal/group
            - tidegate.dev/tidegate/internal/kind
            - tidegate.dev/tidegate/internal/kube
          deny: [{pkg: tidegate.dev/tidegate}]
        reads:
          list-mode: lax
          files:
            - '**/internal/podstatus/**'
            - '**/internal/pools/**'
            - '**/internal/policies/**'
            - '**/internal/sidecars/**'
            - '**/internal/placements/**'
          allow:
            - tidegate.dev/tidegate/k8s/api
            - tidegate.dev/tidegate/k8s/plan
            - tidegate.dev/tidegate/internal/injection
            - tidegate.dev/tidegate/internal/kruise
            - tidegate.dev/tidegate/internal/gateway
            - tidegate.dev/tidegate/internal/traffic
            - tidegate.dev/tidegate/internal/restarts
            - tidegate.dev/tidegate/internal/rules
            - tidegate.dev/tidegate/internal/group
            - tidegate.dev/tidegate/internal/kind
            - tidegate.dev/tidegate/internal/kube
            - tidegate.dev/tidegate/internal/podstatus
            - tidegate.dev/tidegate/internal/pools
            - tidegate.dev/tidegate/internal/policies
            - tidegate.dev/tidegate/internal/sidecars
            - tidegate.dev/tidegate/internal/placements
          deny: [{pkg: tidegate.dev/tidegate}]
        drivers:
          list-mode: lax
          files:
            - '**/internal/driver/**'
            - '**/internal/drivers/**'
          allow:
            - tidegate.dev/tidegate/k8s/api
            - tidegate.dev/tidegate/k8s/plan
            - tidegate.dev/tidegate/internal/injection
            - tidegate.dev/tidegate/internal/kruise
            - tidegate.dev/tidegate/internal/gateway
            - tidegate.dev/tidegate/internal/traffic
            - tidegate.dev/tidegate/internal/restarts
            - tidegate.dev/tidegate/internal/rules
            - tidegate.dev/tidegate/internal/group
            - tidegate.dev/tidegate/internal/kind
            - tidegate.dev/tidegate/internal/kube
            - tidegate.dev/tidegate/internal/podstatus
            - tidegate.dev/tidegate/internal/pools
            - tidegate.dev/tidegate/internal/policies
            - tidegate.dev/tidegate/internal/sidecars
            - tidegate.dev/tidegate/internal/placements
            - tidegate.dev/tidegate/internal/driver
          deny: [{pkg: tidegate.dev/tidegate}]
        member:
          list-mode: lax
          files:
            - '**/k8s/member/**'
          allow:
            - tidegate.dev/tidegate/k8s/api
            - tidegate.dev/tidegate/internal/decode
          deny: [{pkg: tidegate.dev/tidegate}]
        controllers:
          list-mode: lax
          files:
            - '**/k8s/controller/**'
            - '**/internal/controller/**'
            - '!**/k8s/controller/loop/**'
          allow:
            - tidegate.dev/tidegate/k8s/api
            - tidegate.dev/tidegate/k8s/plan
            - tidegate.dev/tidegate/internal/injection
            - tidegate.dev/tidegate/internal/kruise
            - tidegate.dev/tidegate/internal/gateway
            - tidegate.dev/tidegate/internal/traffic
            - tidegate.dev/tidegate/internal/restarts
            - tidegate.dev/tidegate/internal/rules
            - tidegate.dev/tidegate/internal/group
            - tidegate.dev/tidegate/internal/enforce
            - tidegate.dev/tidegate/internal/kind
            - tidegate.dev/tidegate/internal/kube
            - tidegate.dev/tidegate/internal/podstatus
            - tidegate.dev/tidegate/internal/pools
            - tidegate.dev/tidegate/internal/policies
            - tidegate.dev/tidegate/internal/sidecars
            - tidegate.dev/tidegate/internal/placements
            - tidegate.dev/tidegate/internal/driver
            - tidegate.dev/tidegate/k8s/member
            - tidegate.dev/tidegate/k8s/controller
            - tidegate.dev/tidegate/internal/controller
            - tidegate.dev/tidegate/k8s/internal/admitted
            - tidegate.dev/tidegate/internal/wake
          deny: [{pkg: tidegate.dev/tidegate}]
        store:
          list-mode: lax
          files:
            - '**/store/*.go'
          allow:
            - tidegate.dev/tidegate/internal/nodeid
            - tidegate.dev/tidegate/internal/readside/viewcache
          deny: [{pkg: tidegate.dev/tidegate}]
        readside:
          list-mode: lax
          files:
            - '**/internal/readside/**'
          allow:
            - tidegate.dev/tidegate/k8s/api
            - tidegate.dev/tidegate/k8s/plan
            - tidegate.dev/tidegate/internal/injection
            - tidegate.dev/tidegate/internal/kruise
            - tidegate.dev/tidegate/internal/gateway
            - tidegate.dev/tidegate/internal/traffic
            - tidegate.dev/tidegate/internal/restarts
            - tidegate.dev/tidegate/internal/rules
            - tidegate.dev/tidegate/internal/group
            - tidegate.dev/tidegate/internal/kind
            - tidegate.dev/tidegate/internal/kube
            - tidegate.dev/tidegate/internal/podstatus
            - tidegate.dev/tidegate/internal/pools
            - tidegate.dev/tidegate/internal/policies
            - tidegate.dev/tidegate/internal/sidecars
            - tidegate.dev/tidegate/internal/placements
            - tidegate.dev/tidegate/internal/driver
            - tidegate.dev/tidegate/internal/readside
            - tidegate.dev/tidegate/store
          deny: [{pkg: tidegate.dev/tidegate}]
        service:
          list-mode: lax
          files:
            - '**/server/service/**'
            - '!**/server/service/deprecated.go'
          allow:
            - tidegate.dev/tidegate/k8s/api
            - tidegate.dev/tidegate/k8s/plan
            - tidegate.dev/tidegate/internal/injection
            - tidegate.dev/tidegate/internal/kruise
            - tidegate.dev/tidegate/internal/gateway
            - tidegate.dev/tidegate/internal/traffic
            - tidegate.dev/tidegate/internal/restarts
            - tidegate.dev/tidegate/internal/rules
            - tidegate.dev/tidegate/internal/group
            - tidegate.dev/tidegate/internal/enforce
            - tidegate.dev/tidegate/internal/kind
            - tidegate.dev/tidegate/internal/kube
            - tidegate.dev/tidegate/internal/podstatus
            - tidegate.dev/tidegate/internal/pools
            - tidegate.dev/tidegate/internal/policies
            - tidegate.dev/tidegate/internal/sidecars
            - tidegate.dev/tidegate/internal/placements
            - tidegate.dev/tidegate/internal/driver
            - tidegate.dev/tidegate/internal/readside
            - tidegate.dev/tidegate/internal/denial
            - tidegate.dev/tidegate/internal/excerpt
            - tidegate.dev/tidegate/k8s/member
            - tidegate.dev/tidegate/server/auth
            - tidegate.dev/tidegate/store
          deny: [{pkg: tidegate.dev/tidegate}]
        graphql:
          list-mode: lax
          files:
            - '**/graph/**'
            - '**/internal/graphql/**'
          allow:
            - tidegate.dev/tidegate/internal/decode
            - tidegate.dev/tidegate/internal/dryrun
            - tidegate.dev/tidegate/internal/excerpt
            - tidegate.dev/tidegate/internal/kind
            - tidegate.dev/tidegate/internal/nodeid
            - tidegate.dev/tidegate/internal/turn
            - tidegate.dev/tidegate/graph
            - tidegate.dev/tidegate/internal/graphql
            - tidegate.dev/tidegate/server/service
            - tidegate.dev/tidegate/store
          deny: [{pkg: tidegate.dev/tidegate}]
        server:
          list-mode: lax
          files:
            - '${base-path}/server/*.go'
            - '**/server/rest/**'
            - '**/server/auth/**'
          allow:
            - tidegate.dev/tidegate/internal/decode
            - tidegate.dev/tidegate/internal/dryrun
            - tidegate.dev/tidegate/internal/excerpt
            - tidegate.dev/tidegate/internal/turn
            - tidegate.dev/tidegate/internal/kind
            - tidegate.dev/tidegate/graph
            - tidegate.dev/tidegate/server
            - tidegate.dev/tidegate/store
            - tidegate.dev/tidegate/web
          deny: [{pkg: tidegate.dev/tidegate}]
        sandbox:
          list-mode: lax
          files:
            - '**/k8s/sandbox/**'
          allow:
            - tidegate.dev/tidegate/k8s/sandbox
          deny: [{pkg: tidegate.dev/tidegate}]
        # Rules have no client, no context and, by forbidigo, no clock.
        pure-plans:
          files:
            - '**/k8s/plan/**'
            - '**/internal/injection/**'
            - '**/internal/kruise/**'
            - '**/internal/gateway/**'
            - '**/internal/traffic/**'
            - '**/internal/restarts/**'
            - '**/internal/rules/**'
            - '**/internal/group/**'
            - '**/internal/enforce/**'
            - '**/internal/kube/podinfo/**'
          deny: [{pkg: context}, {pkg: k8s.io/client-go}, {pkg: sigs.k8s.io/controller-runtime}]
        pure-drivers:
          files:
            - '**/internal/driver/*/object.go'
            - '**/internal/driver/*/observe*.go'
            - '**/internal/driver/*/rules*.go'
          deny: [{pkg: context}, {pkg: k8s.io/client-go}]
        kinds-only-through-drivers:
          files: ['$all', '!**/internal/drivers/**', '!$test']
          deny:
            - {pkg: tidegate.dev/tidegate/internal/driver/cloneset$}
            - {pkg: tidegate.dev/tidegate/internal/driver/daemonset}
            - {pkg: tidegate.dev/tidegate/internal/driver/deployment$}
            - {pkg: tidegate.dev/tidegate/internal/driver/placement}
            - {pkg: tidegate.dev/tidegate/internal/driver/sidecarset}
            - {pkg: tidegate.dev/tidegate/internal/driver/statefulset}
        nothing-deprecated:
          files:
            - $all
            - '!**/k8s/progress/**'
            - '!**/k8s/controller/loop/**'
            - '!**/server/service/deprecated.go'
            - '!**/test/rollouts/forwarders_test.go'
          deny:
            - {pkg: tidegate.dev/tidegate/k8s/controller/loop}
            - {pkg: tidegate.dev/tidegate/k8s/progress}
            - {pkg: tidegate.dev/tidegate/k8s/target}
        redis-in-viewcache:
          files: ['$all', '!**/internal/readside/viewcache/**', '!**/test/**']
          deny: [{pkg: github.com/redis/go-redis}]
        no-sandbox-in-the-product:
          files: ['**/cmd/tidegate/**', '**/deploy/**']
          deny: [{pkg: tidegate.dev/tidegate/k8s/sandbox}]
        everywhere:
          deny: [{pkg: k8s.io/kubernetes}]
  exclusions:
    generated: strict
    rules:
      - {linters: [forbidigo], path-except: 'k8s/plan/|internal/(injection|kruise|restarts)/|internal/driver/.*/(object|observe|rules)'}
      # No formatter can break a struct tag or a marker.
      - {linters: [lll], source: '`[a-z]+:".*"`$|// \+kubebuilder:'}
formatters:
  enable: [gofmt, golines]
  settings:
    golines: {max-len: 120, tab-len: 4, reformat-tags: false, chain-split-dots: false}
  exclusions:
    generated: strict
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
