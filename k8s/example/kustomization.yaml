# What only your lab knows. Copy this folder to k8s/lab, and edit the copy.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../overlays/a100 # or ../overlays/small
images:
  - {name: "gust:cpu", newName: registry.example.org/gust, newTag: 1-cpu}
  - {name: "gust:cuda", newName: registry.example.org/gust, newTag: 1-cuda}
configMapGenerator:
  - {name: mlflow, namespace: gust, behavior: merge, envs: [storage.env]}
  - {name: gust, namespace: kubeflow, behavior: merge, envs: [storage.env]}
patches:
  - target: {kind: NetworkPolicy, name: storage|gust-step}
    patch: |
      # The port of AWS_ENDPOINT_URL.
      - {op: add, path: /spec/egress/-, value: {ports: [{port: 9000}]}}
