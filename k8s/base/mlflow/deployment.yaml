apiVersion: apps/v1
kind: Deployment
metadata:
  name: mlflow
spec:
  replicas: 1
  # Two versions of MLflow must not share the database.
  strategy: {type: Recreate}
  selector:
    matchLabels: {app.kubernetes.io/name: mlflow}
  template:
    metadata:
      labels: {app.kubernetes.io/name: mlflow}
    spec:
      serviceAccountName: mlflow
      # Kubernetes would otherwise set MLFLOW_PORT to the service's address.
      enableServiceLinks: false
      containers:
        - name: mlflow
          image: gust:cpu
          command: [mlflow, server, --app-name, basic-auth]
