# Ray's pods hold no credential of MLflow or S3: data and results pass through the step that drives them.
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: gust
spec:
  rayVersion: 2.61.0
  authOptions: {mode: token, secretName: gust-ray}
  # Steps refuse a cluster that runs other code than theirs, so a new image must replace the pods.
  upgradeStrategy: {type: Recreate}
  enableInTreeAutoscaling: true
  autoscalerOptions:
    version: v2
    idleTimeoutSeconds: 120
    resources:
      requests: {cpu: 100m, memory: 512Mi}
      limits: {cpu: 500m, memory: 1Gi}
    securityContext: &unprivileged
      {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
    volumeMounts: &scratch
      - {name: tmp, mountPath: /tmp}
  headGroupSpec:
    # No trial runs on the head.
    rayStartParams: {num-cpus: "0"}
    template:
      spec:
        serviceAccountName: ray-head
        securityContext: &nonroot {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
        containers:
          - &node
            name: ray
            image: gust:cpu
            ports:
              - {name: gcs-server, containerPort: 6379}
              - {name: dashboard, containerPort: 8265}
              - {name: client, containerPort: 10001}
            startupProbe: {httpGet: &health {path: /api/healthz, port: 52365}, periodSeconds: 5, failureThreshold: 60}
            readinessProbe: {httpGet: *health, timeoutSeconds: 5, failureThreshold: 10}
            livenessProbe: {httpGet: *health, timeoutSeconds: 10, failureThreshold: 30}
            resources:
              requests: {cpu: 1, memory: 8Gi}
              limits: {cpu: 2, memory: 8Gi}
            securityContext: *unprivileged
            # KubeRay adds /dev/shm.
            volumeMounts: *scratch
        volumes: &volumes
          - {name: tmp, emptyDir: {}}
  workerGroupSpecs:
    - groupName: workers
      minReplicas: 0
      maxReplicas: 4
      rayStartParams: {}
      template:
        spec:
          serviceAccountName: ray-worker
          securityContext: *nonroot
          containers:
            - <<: *node
              ports: []
              env:
                # Numba would start a thread for each core of the node.
                - name: NUMBA_NUM_THREADS
                  valueFrom: {resourceFieldRef: {resource: limits.cpu}}
              resources:
                requests: {cpu: 2, memory: 6Gi}
                limits: {cpu: 2, memory: 6Gi}
          volumes: *volumes
