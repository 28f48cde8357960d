# Keeps two started pods of web out of traffic, for its next scale-out.
apiVersion: tidegate.dev/v1alpha1
kind: StandbyPool
metadata: {name: web}
spec:
  target: {kind: Deployment, name: web}
  replicas: 2
