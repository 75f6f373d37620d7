# In place of Kubeflow's pipeline-runner, which may read every secret and start any pod. GUST itself never calls the API.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: gust-pipeline
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: gust-pipeline
rules:
  # Argo's executor reports each step's result.
  - {apiGroups: [argoproj.io], resources: [workflowtaskresults], verbs: [create, patch]}
  # Kubeflow's driver and launcher look up their own pod and run, and where artifacts go.
  - {apiGroups: [""], resources: [pods], verbs: [get]}
  - {apiGroups: [argoproj.io], resources: [workflows], verbs: [get]}
  - {apiGroups: [""], resources: [configmaps], resourceNames: [kfp-launcher], verbs: [get]}
  - {apiGroups: [""], resources: [secrets], resourceNames: [mlpipeline-minio-artifact], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: gust-pipeline
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: gust-pipeline}
subjects:
  - {kind: ServiceAccount, name: gust-pipeline}
