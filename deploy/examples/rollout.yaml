# Moves the Deployment web to a new image: one pod, approval, half with a bake, and the rest.
apiVersion: tidegate.dev/v1alpha1
kind: Rollout
metadata: {name: web-v2}
spec:
  target: {kind: Deployment, name: web}
  images: {app: "shop/web:v2"}
  batches:
    - {replicas: 1, pause: true}
    - {replicas: 50%, bakeSeconds: 60}
    - {replicas: 100%}
