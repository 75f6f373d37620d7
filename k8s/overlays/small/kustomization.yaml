# No GPUs: two or three nodes of 4 cores and 16 GB.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../base
configMapGenerator:
  - name: mlflow
    namespace: gust
    behavior: merge
    literals: [MLFLOW_WORKERS=1]
patches:
  - target: {kind: RayCluster}
    patch: |
      - {op: replace, path: /spec/workerGroupSpecs/0/maxReplicas, value: 2}
      - {op: replace, path: /spec/headGroupSpec/template/spec/containers/0/resources/requests/cpu, value: 500m}
