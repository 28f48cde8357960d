apiVersion: v2
name: tidegate
description: The release API for a PaaS on Kubernetes
type: application
version: 0.1.0
appVersion: dev
kubeVersion: ">=1.30.0-0"
