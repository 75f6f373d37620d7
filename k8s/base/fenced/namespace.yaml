apiVersion: v1
kind: Namespace
metadata:
  name: unnamed
  labels:
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: only-dns
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
  egress:
    # To any address, since many clusters answer from a cache on the node, which no selector matches.
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
