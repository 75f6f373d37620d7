- {op: replace, path: /spec/workerGroupSpecs/0/groupName, value: a100}
- {op: add, path: /spec/workerGroupSpecs/0/template/spec/nodeSelector, value: {gust/pool: a100}}
- op: add
  path: /spec/workerGroupSpecs/0/template/spec/tolerations
  value: [{key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}]
- {op: replace, path: /spec/workerGroupSpecs/0/template/spec/containers/0/image, value: "gust:cuda"}
- op: replace
  path: /spec/workerGroupSpecs/0/template/spec/containers/0/resources
  value:
    requests: {cpu: 8, memory: 32Gi, nvidia.com/gpu: 1}
    limits: {cpu: 8, memory: 32Gi, nvidia.com/gpu: 1}
