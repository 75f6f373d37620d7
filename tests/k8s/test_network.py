"""No network plug-in runs here, so these tests apply the rules of NetworkPolicy to the pods' labels themselves."""

from itertools import permutations, product

from .reading import of_kind, pods_of

PORTS = (80, 5000, 5432, 6379, 8265, 10001)
STEP = {"namespace": "kubeflow", "labels": {"app.kubernetes.io/name": "gust-step"}}
OUTSIDE = {"namespace": None, "labels": {}}


def selects(selector, labels):
    expressions = selector.get("matchExpressions", [])
    assert all(each["operator"] == "In" for each in expressions)
    listed = all(labels.get(each["key"]) in each["values"] for each in expressions)
    return listed and selector.get("matchLabels", {}).items() <= labels.items()


def is_peer(peer, pod, home):
    spaces = peer.get("namespaceSelector", {"matchLabels": {"kubernetes.io/metadata.name": home}})
    in_space = selects(spaces, {"kubernetes.io/metadata.name": pod["namespace"]})
    return in_space and selects(peer.get("podSelector", {}), pod["labels"])


def lets(manifests, direction, pod, other, port):
    policies = [
        each["spec"]
        for each in of_kind(manifests, "NetworkPolicy")
        if each["metadata"]["namespace"] == pod["namespace"]
        and direction in each["spec"]["policyTypes"]
        and selects(each["spec"]["podSelector"], pod["labels"])
    ]
    side = "from" if direction == "Ingress" else "to"
    return not policies or any(
        (side not in rule or any(is_peer(peer, other, pod["namespace"]) for peer in rule[side]))
        and ("ports" not in rule or port in [each["port"] for each in rule["ports"]])
        for policy in policies
        for rule in policy.get(direction.lower(), [])
    )


def ours(manifests):
    return {name: pod["metadata"] for name, pod in pods_of(manifests).items()} | {"step": STEP}


def test_only_the_needed_connections_are_open(built, overlay):
    manifests = built[overlay]
    pods = ours(manifests) | {
        "outside": OUTSIDE,
        "stranger": {"namespace": "gust", "labels": {}},
        "another team's step": STEP | {"namespace": "default"},
    }
    opened = {
        (source, target, port)
        for (source, target), port in product(permutations(pods, 2), PORTS)
        if {source, target} & ours(manifests).keys()
        and lets(manifests, "Egress", pods[source], pods[target], port)
        and lets(manifests, "Ingress", pods[target], pods[source], port)
    }
    assert opened == {
        ("mlflow", "postgres", 5432),
        ("backup", "postgres", 5432),
        ("mlflow-account", "mlflow", 5000),
        ("step", "mlflow", 5000),
        ("step", "head", 10001),
        *((*pair, port) for pair in permutations(("head", "worker")) for port in PORTS),
    }


def test_who_reaches_names_storage_and_the_api(built):
    manifests = built["example"]

    def reaching(port):
        return {name for name, pod in ours(manifests).items() if lets(manifests, "Egress", pod, OUTSIDE, port)}

    assert reaching(53) == ours(manifests).keys()
    assert reaching(9000) == {"mlflow", "backup", "step"}
    assert reaching(6443) == {"head", "step"}
    assert reaching(443) == reaching(9000) | reaching(6443)
