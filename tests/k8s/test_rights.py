import json
from itertools import product

import pytest

from ..servers.kubernetes import RefusedError
from .reading import of_kind, pods_of

NAMESPACES = ("gust", "gust-ray", "kubeflow")
GRANTED = {
    "gust:mlflow": set(),
    "gust:postgres": set(),
    "gust-ray:ray-worker": set(),
    "gust-ray:ray-head": {
        "gust-ray: get pods *",
        "gust-ray: list pods *",
        "gust-ray: get rayclusters gust",
        "gust-ray: patch rayclusters gust",
    },
    "kubeflow:gust-pipeline": {
        "kubeflow: create workflowtaskresults *",
        "kubeflow: patch workflowtaskresults *",
        "kubeflow: get pods *",
        "kubeflow: get workflows *",
        "kubeflow: get configmaps kfp-launcher",
        "kubeflow: get secrets mlpipeline-minio-artifact",
    },
}


def rights(cluster, account):
    reviews = [
        {"apiVersion": "authorization.k8s.io/v1", "kind": "SelfSubjectRulesReview", "spec": {"namespace": namespace}}
        for namespace in NAMESPACES
    ]
    ask = ("create", "--validate=false", f"--as=system:serviceaccount:{account}")
    answers = cluster.kubectl(*ask, "-o", 'jsonpath={.status.resourceRules}{"\\n"}', manifests=reviews).splitlines()
    return {
        f"{namespace}: {' '.join(right)}"
        for namespace, rules in zip(NAMESPACES, answers, strict=True)
        for rule in json.loads(rules)
        for right in product(rule["verbs"], rule["resources"], rule.get("resourceNames", ["*"]))
    }


def test_each_account_has_its_rights_and_no_more(cluster, built):
    anyone = rights(cluster, "gust:stranger")
    accounts = {"{namespace}:{name}".format(**each["metadata"]) for each in of_kind(built["example"], "ServiceAccount")}
    assert {account: rights(cluster, account) - anyone for account in accounts} == GRANTED


def test_of_the_servers_only_rays_head_holds_a_token(cluster, built):
    pods = pods_of(built["example"]).values()
    volumes = 'jsonpath={.metadata.name} {.spec.volumes[*].name}{"\\n"}'
    admitted = cluster.kubectl("create", "--dry-run=server", "-o", volumes, manifests=pods).splitlines()
    assert [line.split()[0] for line in admitted if "kube-api-access" in line] == ["head"]


def test_the_autoscalers_own_request_adds_workers(kuberay, built):
    from ray.autoscaler._private.kuberay.node_provider import worker_replica_patch

    kuberay.kubectl("apply", "--server-side", manifests=of_kind(built["example"], "RayCluster"))
    patch = (
        "patch",
        "raycluster/gust",
        "-n",
        "gust-ray",
        "--type=json",
        "-p",
        json.dumps([worker_replica_patch(0, 3)]),
    )
    shown = ("-o", "jsonpath={.spec.workerGroupSpecs[0].replicas}")
    assert kuberay.kubectl(*patch, *shown, "--as=system:serviceaccount:gust-ray:ray-head") == "3"
    with pytest.raises(RefusedError, match="Forbidden"):
        kuberay.kubectl(*patch, "--as=system:serviceaccount:gust-ray:ray-worker")
