apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: gust-step
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: gust-step}
  policyTypes: [Ingress, Egress]
  egress:
    # S3, the workspace's git server and the Kubernetes API.
    - ports: [{port: 443}, {port: 6443}]
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    # Kubeflow's API, metadata and artifact store.
    - to:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: kubeflow}
    - to:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: gust}
          podSelector:
            matchLabels: {app.kubernetes.io/name: mlflow}
      ports: [{port: 5000}]
    - to:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: gust-ray}
          podSelector:
            matchLabels: {ray.io/node-type: head}
      ports: [{port: 10001}]
