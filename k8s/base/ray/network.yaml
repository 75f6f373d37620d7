apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: nodes
spec:
  podSelector: &nodes
    matchLabels: {ray.io/cluster: gust}
  policyTypes: [Ingress, Egress]
  # Ray's processes choose their own ports.
  ingress:
    - from: [{podSelector: *nodes}]
  egress:
    - to: [{podSelector: *nodes}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: head
spec:
  podSelector:
    matchLabels: {ray.io/cluster: gust, ray.io/node-type: head}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: kubeflow}
          podSelector:
            matchLabels: {app.kubernetes.io/name: gust-step}
      ports: [{port: 10001}]
  egress:
    # The Kubernetes API, for the autoscaler. No selector matches it.
    - ports: [{port: 443}, {port: 6443}]
