apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: gust
resources:
  - ../fenced
  - postgres.yaml
  - mlflow.yaml
  - account.yaml
  - backup.yaml
  - network.yaml
configMapGenerator:
  - name: mlflow
    envs: [server.env]
  - name: mlflow-auth
    files: [auth.ini]
