# What each namespace of ours starts from. The kustomization that uses it gives the name.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespace.yaml
