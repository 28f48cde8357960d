# helm install tidegate ./deploy -n tidegate-system -f deploy/examples/values-production.yaml
# Each Secret that is named here must be in that namespace; values.yaml says which keys it needs.
image: {repository: registry.example.com/tidegate, tag: v1}

auth:
  tokens: {existingSecret: tidegate-jwt}
  oidc:
    issuer: https://login.example.com
    clientId: tidegate
    subjectClaim: email
    groups:
      platform: {"*": admin}
      shop-team: {shop: operator}
    issuers:
      - name: github
        url: https://token.actions.githubusercontent.com
        audiences: [https://tidegate.example.com]
        require: {repository_owner_id: "65"}
        rules:
          - when: {repository: "acme/{name}", ref: refs/heads/main, event_name: push}
            grants: {"{name}": operator}

redis:
  mode: external
  existingSecret: redis-password
  external:
    addresses: [sentinel-0.redis:26379, sentinel-1.redis:26379, sentinel-2.redis:26379]
    tls: true
    caSecret: redis-ca
    sentinel: {masterName: mymaster, existingSecret: redis-password}

ingress: {enabled: true, host: tidegate.example.com, tlsSecret: tidegate-tls}
notifications: {existingSecret: tidegate-slack, format: slack}
checks: {prometheusUrl: "http://prometheus.monitoring:9090"}
tracing: {endpoint: "http://collector.monitoring:4318"}
monitoring:
  serviceMonitor: {enabled: true}
  prometheusRule: {enabled: true}
