# What the pipelines' pods need in the namespace where Kubeflow Pipelines runs them.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: kubeflow
resources:
  - rights.yaml
  - network.yaml
configMapGenerator:
  - name: gust
    # Compiled pipelines name it.
    options: {disableNameSuffixHash: true}
    literals:
      - MLFLOW_TRACKING_URI=http://mlflow.gust:5000
      - GUST_RAY_ADDRESS=ray://gust-head-svc.gust-ray:10001
      - GUST_GPUS_PER_TRIAL=0
      - RAY_AUTH_MODE=token
