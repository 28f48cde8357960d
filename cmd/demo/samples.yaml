apiVersion: v1
kind: Namespace
metadata:
  name: shop
---
apiVersion: tidegate.dev/v1alpha1
kind: RolloutPolicy
metadata:
  name: gated
  namespace: shop
spec:
  selector:
    matchLabels: {release: gated}
  onTemplateChange: Rollout
  plan:
    batches:
      - {replicas: 1, pause: true}
      - {replicas: 50%, bakeSeconds: 10}
      - {replicas: 100%}
    onFailure: Rollback
---
apiVersion: tidegate.dev/v1alpha1
kind: RolloutPolicy
metadata:
  name: audited
  namespace: shop
spec:
  selector:
    matchLabels: {release: audited}
  onTemplateChange: Rollout
  plan:
    batches:
      - {replicas: 1, pause: true}
      - {replicas: 100%}
  rules:
    requirePlan: true
    approvers: {groups: [sre], notCreator: true}
---
apiVersion: tidegate.dev/v1alpha1
kind: SidecarSet
metadata:
  name: log-agent
  namespace: shop
spec:
  selector:
    matchLabels: {logs: "on"}
  containers:
    - name: agent
      image: platform/log-agent:v1
  updateStrategy: {maxUnavailable: 2}
---
apiVersion: v1
kind: Service
metadata:
  name: web
  namespace: shop
spec:
  selector: {app: web}
  ports:
    - {name: http, port: 80, targetPort: 8080}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: shop
spec:
  replicas: 10
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web, logs: "on"}
    spec:
      containers:
        - name: app
          image: shop/web:v1
          ports:
            - containerPort: 8080
---
apiVersion: v1
kind: Service
metadata:
  name: checkout
  namespace: shop
spec:
  selector: {app: checkout}
  ports:
    - {name: http, port: 80, targetPort: 8080}
---
apiVersion: tidegate.dev/v1alpha1
kind: StandbyPool
metadata:
  name: checkout
  namespace: shop
spec:
  target: {kind: Deployment, name: checkout}
  replicas: 2
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: checkout
  namespace: shop
  labels: {release: gated}
spec:
  replicas: 4
  selector:
    matchLabels: {app: checkout}
  template:
    metadata:
      labels: {app: checkout}
    spec:
      containers:
        - name: app
          image: shop/checkout:v1-slow-start-5s
          ports:
            - containerPort: 8080
---
apiVersion: v1
kind: Service
metadata:
  name: cart
  namespace: shop
spec:
  clusterIP: None
  selector: {app: cart}
  ports:
    - {name: http, port: 80, targetPort: 8080}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: cart
  namespace: shop
  labels: {release: gated}
spec:
  replicas: 3
  serviceName: cart
  selector:
    matchLabels: {app: cart}
  template:
    metadata:
      labels: {app: cart, logs: "on"}
    spec:
      containers:
        - name: app
          image: shop/cart:v1
          ports:
            - containerPort: 8080
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: payments
  namespace: shop
  labels: {release: audited}
spec:
  replicas: 3
  selector:
    matchLabels: {app: payments}
  template:
    metadata:
      labels: {app: payments}
    spec:
      containers:
        - name: app
          image: shop/payments:v1
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: search
  namespace: shop
spec:
  replicas: 3
  selector:
    matchLabels: {app: search}
  template:
    metadata:
      labels: {app: search}
    spec:
      containers:
        - name: app
          image: shop/search:v1
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: indexer
  namespace: shop
spec:
  replicas: 2
  selector:
    matchLabels: {app: indexer}
  template:
    metadata:
      labels: {app: indexer}
    spec:
      containers:
        - name: app
          image: shop/indexer:v1
---
apiVersion: v1
kind: Service
metadata:
  name: catalog
  namespace: shop
spec:
  selector: {app: catalog}
  ports: [{name: http, port: 80, targetPort: 8080}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: catalog
  namespace: shop
spec:
  parentRefs: [{name: simulated}]
  rules:
    - backendRefs: [{name: catalog, port: 80}]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: catalog
  namespace: shop
spec:
  replicas: 3
  selector:
    matchLabels: {app: catalog}
  template:
    metadata:
      labels: {app: catalog}
    spec:
      containers:
        - name: app
          image: shop/catalog:v1
---
apiVersion: v1
kind: Node
metadata:
  name: edge-a1
  labels: {sandbox.tidegate.dev/simulated: "true", pool: edge, zone: a}
---
apiVersion: v1
kind: Node
metadata:
  name: edge-a2
  labels: {sandbox.tidegate.dev/simulated: "true", pool: edge, zone: a}
---
apiVersion: v1
kind: Node
metadata:
  name: edge-b1
  labels: {sandbox.tidegate.dev/simulated: "true", pool: edge, zone: b}
---
apiVersion: v1
kind: Node
metadata:
  name: edge-b2
  labels: {sandbox.tidegate.dev/simulated: "true", pool: edge, zone: b}
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: proxy
  namespace: shop
spec:
  selector:
    matchLabels: {app: proxy}
  template:
    metadata:
      labels: {app: proxy}
    spec:
      nodeSelector: {pool: edge}
      containers:
        - name: app
          image: shop/proxy:v1
