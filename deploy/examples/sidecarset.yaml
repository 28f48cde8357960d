# Adds an agent to each new pod of web. A change of its image is made in place.
apiVersion: tidegate.dev/v1alpha1
kind: SidecarSet
metadata: {name: agent}
spec:
  selector:
    matchLabels: {app: web}
  containers:
    - {name: agent, image: "shop/agent:v1"}
  updateStrategy: {maxUnavailable: 10%}
