apiVersion: v1
kind: ServiceAccount
metadata:
  name: ray-worker
automountServiceAccountToken: false
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: ray-head
---
# For the autoscaler. KubeRay makes a wider role and its binding unless ones with the cluster's name exist.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: gust
rules:
  - {apiGroups: [""], resources: [pods], verbs: [get, list]}
  - {apiGroups: [ray.io], resources: [rayclusters], resourceNames: [gust], verbs: [get, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: gust
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: gust}
subjects:
  - {kind: ServiceAccount, name: ray-head}
