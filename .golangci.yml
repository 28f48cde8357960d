version: "2"
linters:
  enable: [bodyclose, copyloopvar, depguard, errorlint, exhaustive, forbidigo, gocognit, misspell, nilerr, nolintlint, unconvert, unparam, usestdlibvars, wastedassign]
  settings:
    exhaustive:
      default-signifies-exhaustive: true
    gocognit:
      min-complexity: 30
    forbidigo:
      forbid:
        - {pattern: '^time\.(Now|Since|Until|Sleep|After)$', msg: a plan takes the time as an argument}
    # The layers of docs/architecture.md. Of this module, each may import only what it allows.
    depguard:
      rules:
        server:
          list-mode: lax
          files: ['**/server/*.go', '**/server/rest/**', '**/server/auth/**']
          allow:
            - tidegate.dev/tidegate/server
            - tidegate.dev/tidegate/graph
            - tidegate.dev/tidegate/store
            - tidegate.dev/tidegate/web
            - tidegate.dev/tidegate/internal
          deny: [{pkg: tidegate.dev/tidegate}]
        service:
          list-mode: lax
          files: ['**/server/service/**']
          allow:
            - tidegate.dev/tidegate/server/auth
            - tidegate.dev/tidegate/store
            - tidegate.dev/tidegate/k8s/api
            - tidegate.dev/tidegate/k8s/plan
            - tidegate.dev/tidegate/k8s/target
            - tidegate.dev/tidegate/k8s/member
            - tidegate.dev/tidegate/k8s/progress
            - tidegate.dev/tidegate/internal/denial
          deny: [{pkg: tidegate.dev/tidegate}]
        graph:
          list-mode: lax
          files: ['**/graph/**', '**/internal/graphql/**']
          allow:
            - tidegate.dev/tidegate/graph
            - tidegate.dev/tidegate/server/service
            - tidegate.dev/tidegate/internal
            - tidegate.dev/tidegate/store
          deny: [{pkg: tidegate.dev/tidegate}]
        store:
          list-mode: lax
          files: ['**/store/**', '**/web/*.go', '**/deploy/*.go', '!**/test/**']
          deny: [{pkg: tidegate.dev/tidegate}]
        input:
          list-mode: lax
          files: ['**/internal/decode/**', '**/internal/dryrun/**', '**/internal/excerpt/**', '**/internal/turn/**']
          deny: [{pkg: tidegate.dev/tidegate}]
        api:
          list-mode: lax
          files: ['**/k8s/api/**']
          deny: [{pkg: tidegate.dev/tidegate}]
        plan:
          list-mode: lax
          files: ['**/k8s/plan/**']
          allow:
            - tidegate.dev/tidegate/k8s/api
            - tidegate.dev/tidegate/k8s/plan
          deny: [{pkg: tidegate.dev/tidegate}]
        controller:
          list-mode: lax
          files: ['**/k8s/controller/**']
          allow:
            - tidegate.dev/tidegate/k8s/api
            - tidegate.dev/tidegate/k8s/plan
            - tidegate.dev/tidegate/k8s/target
            - tidegate.dev/tidegate/k8s/member
            - tidegate.dev/tidegate/k8s/controller
            - tidegate.dev/tidegate/k8s/internal/admitted
          deny: [{pkg: tidegate.dev/tidegate}]
        admitted:
          list-mode: lax
          files: ['**/k8s/internal/admitted/**']
          deny: [{pkg: tidegate.dev/tidegate}]
        target:
          list-mode: lax
          files: ['**/k8s/target/**']
          allow:
            - tidegate.dev/tidegate/k8s/internal/ownership
            - tidegate.dev/tidegate/k8s/api
            - tidegate.dev/tidegate/k8s/plan
          deny: [{pkg: tidegate.dev/tidegate}]
        member:
          list-mode: lax
          files: ['**/k8s/member/**']
          allow: [tidegate.dev/tidegate/k8s/api, tidegate.dev/tidegate/internal/decode]
          deny: [{pkg: tidegate.dev/tidegate}]
        progress:
          list-mode: lax
          files: ['**/k8s/progress/**']
          allow:
            - tidegate.dev/tidegate/store
            - tidegate.dev/tidegate/k8s/api
            - tidegate.dev/tidegate/k8s/plan
            - tidegate.dev/tidegate/k8s/target
          deny: [{pkg: tidegate.dev/tidegate}]
        sandbox:
          list-mode: lax
          files: ['**/k8s/sandbox/**']
          allow:
            - tidegate.dev/tidegate/k8s/sandbox
          deny: [{pkg: tidegate.dev/tidegate}]
        pure-plans:
          files: ['**/k8s/plan/**']
          deny: [{pkg: context}, {pkg: k8s.io/client-go}, {pkg: sigs.k8s.io/controller-runtime}]
        redis-in-store:
          files: ['$all', '!**/store/**', '!**/test/**']
          deny: [{pkg: github.com/redis/go-redis}]
        no-sandbox-in-the-product:
          files: ['**/cmd/tidegate/**', '**/deploy/**']
          deny: [{pkg: tidegate.dev/tidegate/k8s/sandbox}]
        everywhere:
          deny: [{pkg: k8s.io/kubernetes}]
  exclusions:
    generated: strict
    rules:
      - {linters: [forbidigo], path-except: k8s/plan/}
formatters:
  enable: [gofmt, golines]
  settings:
    golines: {max-len: 120, tab-len: 4, reformat-tags: false, chain-split-dots: false}
  exclusions:
    generated: strict
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
