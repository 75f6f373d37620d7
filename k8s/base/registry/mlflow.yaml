apiVersion: v1
kind: ServiceAccount
metadata:
  name: mlflow
automountServiceAccountToken: false
---
apiVersion: v1
kind: Service
metadata:
  name: mlflow
spec:
  selector: {app.kubernetes.io/name: mlflow}
  ports:
    - {name: http, port: 5000}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: mlflow
spec:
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
      securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
      initContainers:
        # A newer MLflow refuses an older one's tables.
        - &mlflow
          name: upgrade
          image: gust:cpu
          command: [mlflow, db, upgrade, "postgresql+psycopg://"]
          envFrom:
            - configMapRef: {name: mlflow}
            - secretRef: {name: mlflow}
            - secretRef: {name: s3}
          env:
            - name: PGPASSWORD
              valueFrom: {secretKeyRef: {name: postgres, key: password}}
            # Named so that the pod does not start without it, and keep models on a disk that dies with it.
            - name: MLFLOW_ARTIFACTS_DESTINATION
              valueFrom: {configMapKeyRef: {name: mlflow, key: MLFLOW_ARTIFACTS_DESTINATION}}
          resources:
            requests: {cpu: 500m, memory: 1536Mi}
            limits: {cpu: 2, memory: 3Gi}
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            - {name: auth, mountPath: /etc/mlflow, readOnly: true}
      containers:
        - <<: *mlflow
          name: mlflow
          command: [mlflow, server, --app-name, basic-auth]
          ports:
            - {name: http, containerPort: 5000}
          startupProbe: {httpGet: {path: /health, port: http}, periodSeconds: 5, failureThreshold: 60}
          readinessProbe: {httpGet: {path: /health, port: http}, timeoutSeconds: 5}
          livenessProbe: {httpGet: {path: /health, port: http}, timeoutSeconds: 10, failureThreshold: 6}
      volumes:
        - {name: tmp, emptyDir: {}}
        - {name: auth, configMap: {name: mlflow-auth}}
