# Ray's workers each take one GPU of a pool that is labelled gust/pool=a100. Everything else stays off that pool.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../base
configMapGenerator:
  - name: gust
    namespace: kubeflow
    behavior: merge
    literals: [GUST_GPUS_PER_TRIAL=0.25]
patches:
  - target: {kind: RayCluster}
    path: workers.yaml
