# Runs web in every registered cluster of the tier prod, with more pods in the region eu.
apiVersion: tidegate.dev/v1alpha1
kind: Placement
metadata: {name: web}
spec:
  clusterSelector:
    matchLabels: {tier: prod}
  manifests:
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {name: web}
      spec:
        replicas: 2
        selector:
          matchLabels: {app: web}
        template:
          metadata:
            labels: {app: web}
          spec:
            containers:
              - {name: app, image: "shop/web:v1"}
  overrides:
    - clusterSelector:
        matchLabels: {region: eu}
      target: {kind: Deployment, name: web}
      patch:
        - {op: replace, path: /spec/replicas, value: 5}
