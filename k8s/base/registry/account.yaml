# Gives the pipelines their MLflow account, which is no administrator.
apiVersion: batch/v1
kind: Job
metadata:
  name: mlflow-account
spec:
  # It fails until MLflow answers.
  backoffLimit: 20
  # A Job cannot be changed, so it must be gone before the next image is applied.
  ttlSecondsAfterFinished: 300
  template:
    metadata:
      labels: {app.kubernetes.io/name: mlflow-account}
    spec:
      restartPolicy: OnFailure
      serviceAccountName: mlflow
      enableServiceLinks: false
      securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: account
          image: gust:cpu
          command: [python3, -m, gust_train.platform.accounts, pipeline]
          env:
            - {name: MLFLOW_TRACKING_URI, value: "http://mlflow:5000"}
            - name: MLFLOW_AUTH_ADMIN_PASSWORD
              valueFrom: {secretKeyRef: {name: mlflow, key: MLFLOW_AUTH_ADMIN_PASSWORD}}
            - name: GUST_NEW_PASSWORD
              valueFrom: {secretKeyRef: {name: mlflow-pipeline, key: password}}
          resources:
            requests: {cpu: 100m, memory: 512Mi}
            limits: {cpu: 1, memory: 1Gi}
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: tmp, emptyDir: {}}
