# Three namespaces, so that neither a pipeline's code nor Ray's can read the database's or the administrator's password.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - registry
  - ray
  - steps
