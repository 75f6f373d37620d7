apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: gust-ray
resources:
  - ../fenced
  - cluster.yaml
  - rights.yaml
  - network.yaml
