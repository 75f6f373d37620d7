from ..servers.manifests import containers_of
from .reading import of_kind, pods_of, stored

KEYS = {"AWS_ACCESS_KEY_ID": "lab", "AWS_SECRET_ACCESS_KEY": 'a/b+c= "$d" #e'}


def test_no_overlay_holds_a_secret(built, overlay):
    assert of_kind(built[overlay], "Secret") == []
    plain = [key for each in of_kind(built[overlay], "ConfigMap") for key in each["data"]]
    for pod in pods_of(built[overlay]).values():
        plain += [
            each["name"] for container in containers_of(pod) for each in container.get("env", []) if "value" in each
        ]
    assert [name for name in plain if any(word in name for word in ("PASSWORD", "SECRET", "TOKEN", "KEY"))] == []


def test_the_script_asks_for_the_key_of_s3(make_secrets):
    done = make_secrets(AWS_ACCESS_KEY_ID="lab")
    assert done.returncode and "AWS_SECRET_ACCESS_KEY: export the key" in done.stderr and not done.stdout


def test_the_script_and_the_example_give_every_pod_what_it_names(cluster, built, make_secrets):
    assert make_secrets(**KEYS).returncode == 0
    present = {"secret": stored(cluster, "secrets"), "configMap": stored(cluster, "configmaps")}
    for pod in pods_of(built["example"]).values():
        for container in containers_of(pod):
            sources = container.get("envFrom", []) + [each.get("valueFrom", {}) for each in container.get("env", [])]
            for field, reference in (item for source in sources for item in source.items() if "name" in item[1]):
                kind = field.removesuffix("Ref").removesuffix("Key")
                data = present[kind][pod["metadata"]["namespace"], reference["name"]]
                assert data[reference["key"]] if "key" in reference else data
    secrets, (ray,) = present["secret"], of_kind(built["example"], "RayCluster")
    assert secrets["gust-ray", ray["spec"]["authOptions"]["secretName"]] == secrets["kubeflow", "gust-ray"]
    assert secrets["kubeflow", "gust"]["MLFLOW_TRACKING_PASSWORD"] == secrets["gust", "mlflow-pipeline"]["password"]


def test_running_it_again_changes_the_keys_and_keeps_the_passwords(cluster, make_secrets):
    first, before = make_secrets(**KEYS), stored(cluster, "secrets")
    assert before["gust", "s3"] == KEYS
    second = make_secrets(**KEYS | {"AWS_ACCESS_KEY_ID": "new"}, GIT_USERNAME="lab", GIT_PASSWORD="a new token")
    after = stored(cluster, "secrets")
    changed = {name for name in after if after[name] != before.get(name)}
    assert changed == {("gust", "s3"), ("kubeflow", "gust"), ("kubeflow", "gust-git")}
    made = [value for name in ("postgres", "mlflow", "mlflow-pipeline") for value in after["gust", name].values()]
    assert len(set(made)) == 4 and min(map(len, made)) == 64
    assert not any(value in done.stdout + done.stderr for value in made for done in (first, second))
