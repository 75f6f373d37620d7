import contextlib
import json
import secrets
import subprocess
from dataclasses import dataclass

import yaml

from .processes import LOOPBACK, Server, answers, clean_environment, free_ports, running


class RefusedError(Exception):
    pass


@dataclass(frozen=True)
class Kubernetes(Server):
    def kubectl(self, *arguments, manifests=()):
        """Its output, with `manifests` as its input. A warning, such as pod security's, is a refusal too."""
        command = ["kubectl", "--warnings-as-errors", *map(str, arguments), *(["-f", "-"] if manifests else [])]
        text = json.dumps({"apiVersion": "v1", "kind": "List", "items": list(manifests)})
        done = subprocess.run(
            command, input=text, env=clean_environment() | self.environment, capture_output=True, text=True
        )
        if done.returncode:
            raise RefusedError(done.stderr)
        return done.stdout


@contextlib.contextmanager
def serve(folder):
    """The API alone: it validates, admits and authorizes, and runs no pod."""
    port, *others = free_ports(3)
    url, (store, peer) = f"https://{LOOPBACK}:{port}", (f"http://{LOOPBACK}:{other}" for other in others)
    environment, token, authority = clean_environment(), secrets.token_hex(16), folder / "apiserver.crt"
    (folder / "tokens.csv").write_text(f"{token},admin,admin,system:masters\n")
    key = ["openssl", "ecparam", "-name", "prime256v1", "-genkey", "-noout", "-out", "accounts.key"]
    subprocess.run(key, cwd=folder, env=environment, check=True)
    config = {
        "clusters": [{"name": "test", "cluster": {"server": url, "certificate-authority": str(authority)}}],
        "users": [{"name": "admin", "user": {"token": token}}],
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "admin"}}],
        "current-context": "test",
    }
    (folder / "config").write_text(yaml.safe_dump(config))
    etcd = ["etcd", "--data-dir=etcd", f"--listen-client-urls={store}", f"--advertise-client-urls={store}"]
    etcd += [f"--listen-peer-urls={peer}", f"--initial-advertise-peer-urls={peer}", f"--initial-cluster=default={peer}"]
    api = [
        *("kube-apiserver", f"--etcd-servers={store}", f"--secure-port={port}", "--cert-dir=."),
        *(f"--bind-address={LOOPBACK}", f"--advertise-address={LOOPBACK}", "--endpoint-reconciler-type=none"),
        *("--token-auth-file=tokens.csv", "--authorization-mode=RBAC", "--service-cluster-ip-range=10.0.0.0/24"),
        *("--service-account-key-file=accounts.key", "--service-account-signing-key-file=accounts.key"),
        f"--service-account-issuer={url}",
    ]

    def ready():
        return answers(f"{url}/readyz", {"Authorization": f"Bearer {token}"}, authority)

    with (
        running(etcd, folder / "etcd.log", lambda: answers(f"{store}/health"), env=environment),
        running(api, folder / "api.log", ready, env=environment),
    ):
        yield Kubernetes(url, {"KUBECONFIG": str(folder / "config"), "KUBECACHEDIR": str(folder / "cache")})
