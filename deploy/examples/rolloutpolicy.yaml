# Whoever changes the pod template of a workload with the label tier=web: one pod, approval, half with a bake, the rest.
apiVersion: tidegate.dev/v1alpha1
kind: RolloutPolicy
metadata: {name: web}
spec:
  selector:
    matchLabels: {tier: web}
  onTemplateChange: Rollout
  plan:
    batches:
      - {replicas: 1, pause: true}
      - {replicas: 50%, bakeSeconds: 60}
      - {replicas: 100%}
    onFailure: Rollback
