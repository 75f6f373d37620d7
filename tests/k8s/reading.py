import base64
import copy
import json

from ..servers.manifests import templates_of

_INHERITED = ("securityContext", "volumeMounts", "resources")


def of_kind(manifests, kind):
    return [each for each in manifests if each["kind"] == kind]


def pods_of(manifests):
    """The pods that the controllers and KubeRay would make, by name."""
    pods = {}
    for manifest in manifests:
        for index, template in enumerate(copy.deepcopy(templates_of(manifest))):
            name, spec = manifest["metadata"]["name"], template["spec"]
            labels = template.get("metadata", {}).get("labels", {})
            for claim in manifest["spec"].get("volumeClaimTemplates", []):
                volume = claim["metadata"]["name"]
                spec["volumes"].append({"name": volume, "persistentVolumeClaim": {"claimName": volume}})
            if manifest["kind"] == "RayCluster":
                name = "worker" if index else "head"
                labels |= {"ray.io/cluster": manifest["metadata"]["name"], "ray.io/node-type": name}
                _add_as_kuberay(spec, None if index else manifest["spec"]["autoscalerOptions"])
            assert name not in pods
            metadata = {"name": name, "namespace": manifest["metadata"]["namespace"], "labels": labels}
            pods[name] = {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}
    return pods


def _add_as_kuberay(spec, autoscaler):
    """A head gets the autoscaler, which inherits only the image; a worker, a container that waits for the head."""
    ray = spec["containers"][0]
    given = {key: copy.deepcopy(value) for key, value in (autoscaler or ray).items() if key in _INHERITED}
    if autoscaler:
        spec["containers"].append({"name": "autoscaler", "image": ray["image"], **given})
    else:
        spec["initContainers"] = [{"name": "wait-gcs-ready", "image": ray["image"], **given}]


def stored(cluster, kind):
    """The data of every secret or config map, by namespace and name."""
    decode = (lambda text: base64.b64decode(text).decode()) if kind == "secrets" else str
    return {
        (each["metadata"]["namespace"], each["metadata"]["name"]): {
            key: decode(value) for key, value in each.get("data", {}).items()
        }
        for each in json.loads(cluster.kubectl("get", kind, "--all-namespaces", "-o", "json"))["items"]
    }
