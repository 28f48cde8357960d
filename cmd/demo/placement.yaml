apiVersion: tidegate.dev/v1alpha1
kind: Placement
metadata: {name: storefront, namespace: shop}
spec:
  manifests:
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {name: storefront}
      spec:
        replicas: 2
        selector: {matchLabels: {app: storefront}}
        template:
          metadata: {labels: {app: storefront}}
          spec:
            containers: [{name: app, image: "shop/storefront:v1"}]
  overrides:
    - clusterSelector: {matchLabels: {region: eu}}
      target: {kind: Deployment, name: storefront}
      patch: [{op: replace, path: /spec/replicas, value: 5}]
