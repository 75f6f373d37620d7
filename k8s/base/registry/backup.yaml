# The database holds the runs, the versions, the champions and the accounts. Models and reports are already in S3.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: backup
spec:
  schedule: "17 2 * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      activeDeadlineSeconds: 3600
      template:
        metadata:
          labels: {app.kubernetes.io/name: backup}
        spec:
          restartPolicy: OnFailure
          serviceAccountName: mlflow
          enableServiceLinks: false
          securityContext: {runAsUser: 10001, runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
          initContainers:
            - &step
              name: dump
              image: postgres:18
              command: [pg_dump, --format=custom, --file=mlflow.dump]
              workingDir: /tmp
              envFrom:
                - configMapRef: {name: mlflow}
              env:
                - name: PGPASSWORD
                  valueFrom: {secretKeyRef: {name: postgres, key: password}}
              resources:
                requests: {cpu: 100m, memory: 256Mi}
                limits: {cpu: 1, memory: 1Gi}
              securityContext:
                {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
              volumeMounts:
                - {name: tmp, mountPath: /tmp}
          containers:
            - <<: *step
              name: upload
              image: gust:cpu
              command: [sh, -c, 'gust copy mlflow.dump "$GUST_BACKUPS/mlflow-`date -u +%Y%m%dT%H%M%SZ`.dump"']
              envFrom:
                - configMapRef: {name: mlflow}
                - secretRef: {name: s3}
              env:
                - name: GUST_BACKUPS
                  valueFrom: {configMapKeyRef: {name: mlflow, key: GUST_BACKUPS}}
          volumes:
            - {name: tmp, emptyDir: {}}
