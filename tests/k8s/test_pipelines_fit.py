"""Compiled pipelines name things of the cluster, which nothing else would check before a run."""

import pytest
import yaml

from gust_train.pipelines.cluster import SERVICE_ACCOUNT
from gust_train.pipelines.compiling import compile_pipeline
from gust_train.steps.pipeline.order import FROM_SCRATCH, NEW_PRINTS, Order

from .reading import of_kind, pods_of, stored


@pytest.mark.parametrize("pipeline", [FROM_SCRATCH, NEW_PRINTS])
def test_the_example_has_all_that_a_pipeline_names(pipeline, cluster, built, make_secrets, tmp_path):
    make_secrets(AWS_ACCESS_KEY_ID="lab", AWS_SECRET_ACCESS_KEY="key", GIT_USERNAME="lab", GIT_PASSWORD="token")
    present = {"secret": stored(cluster, "secrets"), "configMap": stored(cluster, "configmaps")}
    cluster.kubectl("get", "serviceaccount", SERVICE_ACCOUNT, "-n", "kubeflow")
    (policy,) = [each for each in of_kind(built["example"], "NetworkPolicy") if each["metadata"]["name"] == "gust-step"]

    compile_pipeline(tmp_path / "pipeline.yaml", Order(pipeline))
    graph, platform = yaml.safe_load_all((tmp_path / "pipeline.yaml").read_text())
    tasks = platform["platforms"]["kubernetes"]["deploymentSpec"]["executors"]
    assert tasks.keys() == graph["deploymentSpec"]["executors"].keys()
    for task in tasks.values():
        assert policy["spec"]["podSelector"]["matchLabels"].items() <= task["podMetadata"]["labels"].items()
        for kind, sources in present.items():
            for source in task[f"{kind}AsEnv"]:
                keys = {each[f"{kind}Key"] for each in source["keyToEnv"]}
                assert keys <= sources["kubeflow", source[f"{kind}Name"]].keys()

    worker = pods_of(built["example"])["worker"]["spec"]
    on_gpus = [task for task in tasks.values() if "nodeSelector" in task]
    assert on_gpus
    for task in on_gpus:
        assert (task["nodeSelector"]["labels"], task["tolerations"]) == (worker["nodeSelector"], worker["tolerations"])
