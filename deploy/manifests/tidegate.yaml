# Rendered from the chart by `make generate`. docs/operations.md says what else an install needs.
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: tidegate-redis
  namespace: "tidegate-system"
  labels:
    app.kubernetes.io/name: tidegate
    app.kubernetes.io/component: redis
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: tidegate
      app.kubernetes.io/component: redis
  ingress:
    - from:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: tidegate}
      ports:
        - port: 6379
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: tidegate-api
  namespace: "tidegate-system"
  labels:
    app.kubernetes.io/name: tidegate
    app.kubernetes.io/component: api
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: tidegate
      app.kubernetes.io/component: api
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: tidegate-controller
  namespace: "tidegate-system"
  labels:
    app.kubernetes.io/name: tidegate
    app.kubernetes.io/component: controller
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: tidegate
      app.kubernetes.io/component: controller
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: tidegate-api
  namespace: "tidegate-system"
  labels:
    app.kubernetes.io/name: tidegate
    app.kubernetes.io/component: api
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: tidegate-controller
  namespace: "tidegate-system"
  labels:
    app.kubernetes.io/name: tidegate
    app.kubernetes.io/component: controller
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: tidegate-withdrawals
  namespace: "tidegate-system"
  labels:
    app.kubernetes.io/name: tidegate
    app.kubernetes.io/component: api
data:
  withdrawals.yaml: "withdrawn: []"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tidegate-admin
  labels:
    app.kubernetes.io/name: tidegate
    app.kubernetes.io/component: people
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
rules:
  - {apiGroups: [tidegate.dev], resources: [placements, rolloutpolicies], verbs: [create, update, patch, delete, deletecollection]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tidegate-edit
  labels:
    app.kubernetes.io/name: tidegate
    app.kubernetes.io/component: people
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
  - {apiGroups: [tidegate.dev], resources: [rollouts, rolloutgroups, sidecarsets, standbypools, standbypools/scale], verbs: [create, update, patch, delete, deletecollection]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tidegate-view
  labels:
    app.kubernetes.io/name: tidegate
    app.kubernetes.io/component: people
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - {apiGroups: [tidegate.dev], resources: [rollouts, rolloutgroups, rolloutpolicies, sidecarsets, standbypools, standbypools/scale, placements, bindings], verbs: [get, list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tidegate-api
  labels:
    app.kubernetes.io/name: tidegate
    app.kubernetes.io/component: api
rules:
  - {apiGroups: [tidegate.dev], resources: [rollouts, rolloutgroups, rolloutpolicies, sidecarsets, standbypools, placements, clusters], verbs: [get, list, create, update, delete]}
  - {apiGroups: [tidegate.dev], resources: [sidecarsets], verbs: [watch]}
  # Keeps the webhook from judging by the rules of policies what the API has judged already.
  - {apiGroups: [tidegate.dev], resources: [rolloutpolicies], verbs: [bypass]}
  - {apiGroups: [tidegate.dev], resources: [bindings], verbs: [list]}
  # Without the cache, views are made from these.
  - {apiGroups: [apps], resources: [deployments, statefulsets, daemonsets, replicasets, controllerrevisions], verbs: [get, list]}
  - {apiGroups: [""], resources: [pods, namespaces, nodes], verbs: [get, list]}
  - {apiGroups: [""], resources: [services, events], verbs: [list]}
  # A rollout's traffic is checked when it is created.
  - {apiGroups: [""], resources: [services], verbs: [get]}
  - {apiGroups: [gateway.networking.k8s.io], resources: [httproutes, grpcroutes], verbs: [get]}
  - {apiGroups: [gateway.networking.k8s.io], resources: [backendtlspolicies], verbs: [list]}
  - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list]}
  - {apiGroups: [networking.k8s.io], resources: [networkpolicies], verbs: [list]}
  - {apiGroups: [apps.kruise.io], resources: [sidecarsets], verbs: [get]}
  - {apiGroups: [apps.kruise.io], resources: [clonesets], verbs: [get, list]}
  # A dry run, by which kube-apiserver validates a sidecar set.
  - {apiGroups: [""], resources: [podtemplates], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tidegate-controller
  labels:
    app.kubernetes.io/name: tidegate
    app.kubernetes.io/component: controller
rules:
  - {apiGroups: [tidegate.dev], resources: [rollouts, rolloutgroups, rolloutpolicies, sidecarsets, standbypools, placements, bindings, clusters], verbs: [get, list, watch]}
  - {apiGroups: [tidegate.dev], resources: [rollouts/status, rolloutgroups/status, rolloutpolicies/status, sidecarsets/status, standbypools/status, placements/status, bindings/status, clusters/status], verbs: [update]}
  - {apiGroups: [tidegate.dev], resources: [rollouts], verbs: [create, update, patch, delete]}
  - {apiGroups: [tidegate.dev], resources: [rolloutgroups], verbs: [update, patch, delete]}
  - {apiGroups: [tidegate.dev], resources: [rolloutpolicies], verbs: [bypass]}
  # Whether a kubectl user may override a policy.
  - {apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews], verbs: [create]}
  - {apiGroups: [tidegate.dev], resources: [sidecarsets, placements], verbs: [patch]}
  - {apiGroups: [tidegate.dev], resources: [bindings], verbs: [create, update, patch, delete]}
  - {apiGroups: [apps], resources: [deployments, statefulsets, daemonsets, replicasets], verbs: [get, list, watch, patch]}
  # Only the empty ReplicaSet of a rejected template, which Kubernetes would fill after a scale to 0.
  - {apiGroups: [apps], resources: [replicasets], verbs: [delete]}
  - {apiGroups: [apps], resources: [statefulsets/status], verbs: [patch]}
  # Where owner references are enforced, this lets a standby pod be given to its ReplicaSet or CloneSet.
  - {apiGroups: [apps], resources: [replicasets/finalizers], verbs: [update]}
  - {apiGroups: [apps.kruise.io], resources: [clonesets/finalizers], verbs: [update]}
  - {apiGroups: [apps.kruise.io], resources: [clonesets], verbs: [get, list, watch, patch]}
  - {apiGroups: [apps.kruise.io], resources: [clonesets/status], verbs: [patch]}
  - {apiGroups: [gateway.networking.k8s.io], resources: [httproutes, grpcroutes], verbs: [get, list, watch, patch]}
  - {apiGroups: [gateway.networking.k8s.io], resources: [backendtlspolicies], verbs: [list]}
  # Tells when OpenKruise or Gateway API is installed.
  - {apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], resourceNames: [clonesets.apps.kruise.io, httproutes.gateway.networking.k8s.io, grpcroutes.gateway.networking.k8s.io], verbs: [watch]}
  - {apiGroups: [apps], resources: [controllerrevisions], verbs: [get, list, watch, create, delete]}
  - {apiGroups: [""], resources: [pods], verbs: [get, list, watch, create, patch, delete]}
  # The readiness gate that takes a pod out while its sidecar is replaced.
  - {apiGroups: [""], resources: [pods/status], verbs: [patch]}
  # A node's kubelet version says whether it restarts a native sidecar in place. A DaemonSet's batches count nodes.
  - {apiGroups: [""], resources: [namespaces, nodes], verbs: [get, list, watch]}
  # A rollout with traffic adds a Service for each revision.
  - {apiGroups: [""], resources: [services], verbs: [get, list, watch, create, patch, delete]}
  - {apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [list, watch]}
  # StatefulSets and DaemonSets report a quota's refusal only there.
  - {apiGroups: [""], resources: [events], verbs: [list]}
  - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list, watch]}
  - {apiGroups: [networking.k8s.io], resources: [networkpolicies], verbs: [list, watch]}
  - {apiGroups: [""], resources: [podtemplates], verbs: [create]}
  - {apiGroups: [events.k8s.io], resources: [events], verbs: [create, patch]}
  - {apiGroups: [admissionregistration.k8s.io], resources: [mutatingwebhookconfigurations], resourceNames: [tidegate-webhook], verbs: [get, list, watch, update, patch]}
  - {apiGroups: [admissionregistration.k8s.io], resources: [validatingadmissionpolicies, validatingadmissionpolicybindings], resourceNames: [tidegate-hold, tidegate-route, tidegate-last-pod], verbs: [get]}
  # A placement that goes only because its CRD does leaves its objects on the members.
  - {apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], resourceNames: [placements.tidegate.dev], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: tidegate-api
  labels:
    app.kubernetes.io/name: tidegate
    app.kubernetes.io/component: api
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: tidegate-api}
subjects:
  - {kind: ServiceAccount, name: tidegate-api, namespace: "tidegate-system"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: tidegate-controller
  labels:
    app.kubernetes.io/name: tidegate
    app.kubernetes.io/component: controller
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: tidegate-controller}
subjects:
  - {kind: ServiceAccount, name: tidegate-controller, namespace: "tidegate-system"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: tidegate-api
  namespace: "tidegate-system"
  labels:
    app.kubernetes.io/name: tidegate
    app.kubernetes.io/component: api
rules:
  # Members' kubeconfigs. The reply to any other write would show a Secret's content.
  - {apiGroups: [""], resources: [secrets], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: tidegate-controller
  namespace: "tidegate-system"
  labels:
    app.kubernetes.io/name: tidegate
    app.kubernetes.io/component: controller
rules:
  # Members' kubeconfigs, and the webhook's authority.
  - {apiGroups: [""], resources: [secrets], verbs: [get, list, watch, create, patch, delete]}
  - {apiGroups: [""], resources: [secrets], resourceNames: [tidegate-webhook], verbs: [update]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [tidegate], verbs: [get, update]}
  - {apiGroups: [""], resources: [events], verbs: [create, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: tidegate-api
  namespace: "tidegate-system"
  labels:
    app.kubernetes.io/name: tidegate
    app.kubernetes.io/component: api
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: tidegate-api}
subjects:
  - {kind: ServiceAccount, name: tidegate-api, namespace: "tidegate-system"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: tidegate-controller
  namespace: "tidegate-system"
  labels:
    app.kubernetes.io/name: tidegate
    app.kubernetes.io/component: controller
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: tidegate-controller}
subjects:
  - {kind: ServiceAccount, name: tidegate-controller, namespace: "tidegate-system"}
---
apiVersion: v1
kind: Service
metadata:
  name: tidegate-api
  namespace: "tidegate-system"
  labels:
    app.kubernetes.io/name: tidegate
    app.kubernetes.io/component: api
spec:
  type: ClusterIP
  selector:
    app.kubernetes.io/name: tidegate
    app.kubernetes.io/component: api
  ports:
    - {name: http, port: 80, targetPort: http}
---
apiVersion: v1
kind: Service
metadata:
  name: tidegate-webhook
  namespace: "tidegate-system"
  labels:
    app.kubernetes.io/name: tidegate
    app.kubernetes.io/component: controller
spec:
  selector:
    app.kubernetes.io/name: tidegate
    app.kubernetes.io/component: controller
  ports:
    - {name: webhook, port: 443, targetPort: webhook}
---
apiVersion: v1
kind: Service
metadata:
  name: tidegate-redis
  namespace: "tidegate-system"
  labels:
    app.kubernetes.io/name: tidegate
    app.kubernetes.io/component: redis
spec:
  selector:
    app.kubernetes.io/name: tidegate
    app.kubernetes.io/component: redis
  ports:
    - {name: redis, port: 6379, targetPort: redis}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: tidegate-api
  namespace: "tidegate-system"
  labels:
    app.kubernetes.io/name: tidegate
    app.kubernetes.io/component: api
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels:
      app.kubernetes.io/name: tidegate
      app.kubernetes.io/component: api
  template:
    metadata:
      labels:
        app.kubernetes.io/name: tidegate
        app.kubernetes.io/component: api
    spec:
      serviceAccountName: tidegate-api
      # Service links would be variables that begin with TIDEGATE_, as flags do.
      enableServiceLinks: false
      # 5 s for the endpoints to let go, and up to 30 s to drain.
      terminationGracePeriodSeconds: 40
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: tidegate
              app.kubernetes.io/component: api
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: tidegate
              app.kubernetes.io/component: api
      containers:
        - name: tidegate
          image: "tidegate:dev"
          imagePullPolicy: IfNotPresent
          args:
            - serve
            - --roles=api
            - --listen=:8080
            - --metrics-listen=:9090
            - --system-namespace=tidegate-system
            - --log-format=json
            - "--redis=redis://tidegate-redis.tidegate-system.svc:6379"
            - --jwt-secret-file=/etc/tidegate/jwt-secret-file/key
            - --withdrawals-file=/etc/tidegate/withdrawals-file/withdrawals.yaml
            - --redis-password-file=/etc/tidegate/redis-password-file/password
            - "--rate-limit=100"
            - "--max-streams=2500"
          ports:
            - {name: http, containerPort: 8080}
            - {name: metrics, containerPort: 9090}
          startupProbe:
            httpGet: {path: /healthz, port: http, scheme: HTTP}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: http, scheme: HTTP}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http, scheme: HTTP}
            periodSeconds: 5
            timeoutSeconds: 5
          lifecycle:
            preStop:
              sleep: {seconds: 5}
          resources:
            limits:
              memory: 1Gi
            requests:
              cpu: 100m
              memory: 128Mi
          securityContext:
            runAsNonRoot: true
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
          volumeMounts:
            - {name: jwt-secret-file, mountPath: /etc/tidegate/jwt-secret-file, readOnly: true}
            - {name: withdrawals-file, mountPath: /etc/tidegate/withdrawals-file, readOnly: true}
            - {name: redis-password-file, mountPath: /etc/tidegate/redis-password-file, readOnly: true}
      volumes:
        - name: jwt-secret-file
          secret:
            secretName: "tidegate-jwt"
            items: [{key: key, path: key}]
        - name: withdrawals-file
          configMap:
            name: "tidegate-withdrawals"
            items: [{key: withdrawals.yaml, path: withdrawals.yaml}]
        - name: redis-password-file
          secret:
            secretName: "tidegate-redis"
            items: [{key: password, path: password}]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: tidegate-controller
  namespace: "tidegate-system"
  labels:
    app.kubernetes.io/name: tidegate
    app.kubernetes.io/component: controller
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels:
      app.kubernetes.io/name: tidegate
      app.kubernetes.io/component: controller
  template:
    metadata:
      labels:
        app.kubernetes.io/name: tidegate
        app.kubernetes.io/component: controller
    spec:
      serviceAccountName: tidegate-controller
      # Service links would be variables that begin with TIDEGATE_, as flags do.
      enableServiceLinks: false
      # 5 s for the endpoints to let go, and up to 30 s to drain.
      terminationGracePeriodSeconds: 40
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: tidegate
              app.kubernetes.io/component: controller
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: tidegate
              app.kubernetes.io/component: controller
      containers:
        - name: tidegate
          image: "tidegate:dev"
          imagePullPolicy: IfNotPresent
          args:
            - serve
            - --roles=controller
            - --listen=:8080
            - --metrics-listen=:9090
            - --system-namespace=tidegate-system
            - --log-format=json
            - "--redis=redis://tidegate-redis.tidegate-system.svc:6379"
            - --redis-password-file=/etc/tidegate/redis-password-file/password
            - "--webhook-listen=:9443"
            - "--leader-lease=15s"
            - "--retention=720h"
          ports:
            - {name: http, containerPort: 8080}
            - {name: metrics, containerPort: 9090}
            - {name: webhook, containerPort: 9443}
          startupProbe:
            httpGet: {path: /healthz, port: http, scheme: HTTP}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: http, scheme: HTTP}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http, scheme: HTTP}
            periodSeconds: 5
            timeoutSeconds: 5
          lifecycle:
            preStop:
              sleep: {seconds: 5}
          resources:
            requests:
              cpu: 200m
              memory: 256Mi
          securityContext:
            runAsNonRoot: true
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
          volumeMounts:
            - {name: redis-password-file, mountPath: /etc/tidegate/redis-password-file, readOnly: true}
      volumes:
        - name: redis-password-file
          secret:
            secretName: "tidegate-redis"
            items: [{key: password, path: password}]
---
# It is only a cache, so there is one, and it keeps nothing on disk.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: tidegate-redis
  namespace: "tidegate-system"
  labels:
    app.kubernetes.io/name: tidegate
    app.kubernetes.io/component: redis
spec:
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels:
      app.kubernetes.io/name: tidegate
      app.kubernetes.io/component: redis
  template:
    metadata:
      labels:
        app.kubernetes.io/name: tidegate
        app.kubernetes.io/component: redis
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext: {runAsUser: 999}
      containers:
        - name: redis
          image: "valkey/valkey:8.1-alpine"
          command: [valkey-server]
          args: [--port, "6379", --save, "", --appendonly, "no", --maxmemory, 400mb, --requirepass, $(PASSWORD)]
          env:
            - name: PASSWORD
              valueFrom:
                secretKeyRef: {name: "tidegate-redis", key: password}
          ports:
            - {name: redis, containerPort: 6379}
          readinessProbe:
            tcpSocket: {port: redis}
          livenessProbe:
            tcpSocket: {port: redis}
          resources:
            limits:
              memory: 512Mi
            requests:
              cpu: 50m
              memory: 64Mi
          securityContext:
            runAsNonRoot: true
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
---
# The leader fills it in. It is made here so that the controller needs no right to create one, and so that it goes with an uninstall.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: tidegate-webhook
  labels:
    app.kubernetes.io/name: tidegate
    app.kubernetes.io/component: controller
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: tidegate-dry-runs
  labels:
    app.kubernetes.io/name: tidegate
    app.kubernetes.io/component: limits
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [podtemplates]}
  matchConditions:
    - name: ours
      expression: request.userInfo.username in ['system:serviceaccount:tidegate-system:tidegate-api', 'system:serviceaccount:tidegate-system:tidegate-controller']
  validations:
    - expression: request.dryRun
      reason: Forbidden
      message: Tidegate makes pod templates only in dry runs.
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: tidegate-kubeconfigs
  labels:
    app.kubernetes.io/name: tidegate
    app.kubernetes.io/component: limits
spec:
  matchConstraints:
    namespaceSelector:
      matchLabels: {kubernetes.io/metadata.name: "tidegate-system"}
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [secrets]}
  matchConditions:
    - name: ours
      expression: request.userInfo.username == 'system:serviceaccount:tidegate-system:tidegate-api'
  validations:
    - expression: object.type == 'Opaque' && object.metadata.name.startsWith('cluster-')
      reason: Forbidden
      message: The only Secrets that Tidegate's API makes are members' kubeconfigs.
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: tidegate-intercepts
  labels:
    app.kubernetes.io/name: tidegate
    app.kubernetes.io/component: limits
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [apps], apiVersions: [v1], operations: [DELETE], resources: [replicasets]}
      - {apiGroups: [tidegate.dev], apiVersions: ["*"], operations: [CREATE], resources: [rollouts]}
  matchConditions:
    - name: ours
      expression: request.userInfo.username == 'system:serviceaccount:tidegate-system:tidegate-controller'
  validations:
    - expression: object != null || oldObject.spec.replicas == 0
      reason: Forbidden
      message: Tidegate deletes only ReplicaSets that ask for no pod.
    - expression: object == null || has(object.spec.templateChange) || has(object.spec.group)
      reason: Forbidden
      message: Tidegate's controller makes Rollouts only for intercepted changes and the members of groups.
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: tidegate-placement-rollouts
  labels:
    app.kubernetes.io/name: tidegate
    app.kubernetes.io/component: limits
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [tidegate.dev], apiVersions: ["*"], operations: [CREATE, UPDATE, DELETE], resources: [rollouts]}
  matchConditions:
    - name: of-a-placement
      expression: "(object == null ? oldObject : object).spec.target.kind == 'Placement'"
    # Deleting a live rollout aborts it.
    - name: steers
      expression: "object == null ? !oldObject.?status.?finishedAt.hasValue() : oldObject == null || object.spec != oldObject.spec"
  variables:
    - name: placement
      expression: "authorizer.group('tidegate.dev').resource('placements').namespace(request.namespace).name((object == null ? oldObject : object).spec.target.name)"
  validations:
    # The namespace controller may only delete. A third check would pass CEL's limit on cost.
    - expression: "variables.placement.check('update').allowed() || variables.placement.check(object == null ? 'delete' : 'patch').allowed()"
      reason: Forbidden
      message: A rollout of a Placement changes other clusters, so it needs the right to update that Placement.
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: tidegate-placement-groups
  labels:
    app.kubernetes.io/name: tidegate
    app.kubernetes.io/component: limits
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [tidegate.dev], apiVersions: ["*"], operations: [CREATE, UPDATE, DELETE], resources: [rolloutgroups]}
  matchConditions:
    - name: has-a-placement
      expression: "(object == null ? oldObject : object).spec.members.exists(m, m.target.kind == 'Placement')"
    - name: steers
      expression: "object == null ? !oldObject.?status.?finishedAt.hasValue() : oldObject == null || object.spec != oldObject.spec"
  variables:
    # A check for each of them would pass CEL's limit on cost.
    - name: placements
      expression: authorizer.group('tidegate.dev').resource('placements').namespace(request.namespace)
  validations:
    - expression: "variables.placements.check('update').allowed() || variables.placements.check(object == null ? 'delete' : 'patch').allowed()"
      reason: Forbidden
      message: A group with a Placement changes other clusters, so it needs the right to update the namespace's Placements.
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: tidegate-members
  labels:
    app.kubernetes.io/name: tidegate
    app.kubernetes.io/component: limits
spec:
  matchConstraints:
    objectSelector:
      matchExpressions:
        - {key: tidegate.dev/group, operator: Exists}
    resourceRules:
      - {apiGroups: [tidegate.dev], apiVersions: ["*"], operations: [UPDATE], resources: [rollouts]}
  matchConditions:
    # This stops accidents. The controller takes a member's plan from its group, whatever the Rollout says.
    - name: written-by-someone-else
      expression: "!has(dyn(request.options).fieldManager) || dyn(request.options).fieldManager != 'tidegate'"
    - name: has-not-ended
      expression: "has(oldObject.spec.group) && !oldObject.?status.?finishedAt.hasValue()"
  validations:
    - expression: >-
        ['batches', 'maxSurge', 'maxUnavailable', 'progressDeadlineSeconds', 'onFailure', 'prewarm', 'keepWarm']
        .all(f, dyn(object.spec)[?f] == dyn(oldObject.spec)[?f])
      reason: Forbidden
      message: A member of a group is steered through its RolloutGroup.
      messageExpression: "'This rollout is a member of RolloutGroup ' + oldObject.spec.group + ', so change the plan there.'"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: tidegate-services
  labels:
    app.kubernetes.io/name: tidegate
    app.kubernetes.io/component: limits
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE, DELETE], resources: [services]}
  matchConditions:
    - name: ours
      expression: request.userInfo.username == 'system:serviceaccount:tidegate-system:tidegate-controller'
  validations:
    - expression: >-
        (oldObject == null ? object : oldObject).metadata.?labels[?'tidegate.dev/traffic'].hasValue() &&
        (object == null || (object.spec.type == 'ClusterIP' && !has(object.spec.externalIPs)))
      reason: Forbidden
      message: Tidegate writes only the Services that it adds for revisions, which are of the type ClusterIP.
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: tidegate-dry-runs
  labels:
    app.kubernetes.io/name: tidegate
    app.kubernetes.io/component: limits
spec: {policyName: tidegate-dry-runs, validationActions: [Deny]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: tidegate-kubeconfigs
  labels:
    app.kubernetes.io/name: tidegate
    app.kubernetes.io/component: limits
spec: {policyName: tidegate-kubeconfigs, validationActions: [Deny]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: tidegate-intercepts
  labels:
    app.kubernetes.io/name: tidegate
    app.kubernetes.io/component: limits
spec: {policyName: tidegate-intercepts, validationActions: [Deny]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: tidegate-placement-rollouts
  labels:
    app.kubernetes.io/name: tidegate
    app.kubernetes.io/component: limits
spec: {policyName: tidegate-placement-rollouts, validationActions: [Deny]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: tidegate-placement-groups
  labels:
    app.kubernetes.io/name: tidegate
    app.kubernetes.io/component: limits
spec: {policyName: tidegate-placement-groups, validationActions: [Deny]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: tidegate-members
  labels:
    app.kubernetes.io/name: tidegate
    app.kubernetes.io/component: limits
spec: {policyName: tidegate-members, validationActions: [Deny]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: tidegate-services
  labels:
    app.kubernetes.io/name: tidegate
    app.kubernetes.io/component: limits
spec: {policyName: tidegate-services, validationActions: [Deny]}
