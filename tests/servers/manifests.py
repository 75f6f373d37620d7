import yaml

from .processes import ROOT

REGISTRY = ROOT / "k8s/base/registry"
_TEMPLATES = {"Deployment", "StatefulSet", "Job", "CronJob"}


def templates_of(manifest):
    """The pod templates of a workload or a Ray cluster."""
    spec = manifest.get("spec", {})
    if manifest["kind"] == "RayCluster":
        return [group["template"] for group in (spec["headGroupSpec"], *spec["workerGroupSpecs"])]
    return [spec.get("jobTemplate", manifest)["spec"]["template"]] if manifest["kind"] in _TEMPLATES else []


def containers_of(template):
    return [*template["spec"].get("initContainers", []), *template["spec"]["containers"]]


def commands_in(name):
    """What the one pod of a manifest in `REGISTRY` runs, in order."""
    (template,) = [
        each for manifest in yaml.safe_load_all((REGISTRY / name).read_text()) for each in templates_of(manifest)
    ]
    return [container["command"] for container in containers_of(template)]
