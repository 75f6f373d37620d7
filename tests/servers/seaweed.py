import contextlib
import json
import secrets
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .processes import LOOPBACK, PREFIX, Server, clean_environment, free_ports, running

_PORTS = [f"-{part}.port{kind}" for part in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")]


@dataclass(frozen=True)
class Bucket:
    bucket: str
    url: str
    endpoint: str
    client: Any
    environment: dict[str, str]


def client_of(server):
    import boto3
    from botocore.config import Config

    names = ("aws_access_key_id", "aws_secret_access_key")
    keys = {name: server.environment[name.upper()] for name in names}
    once = Config(retries={"total_max_attempts": 1})
    return boto3.client("s3", endpoint_url=server.url, region_name="us-east-1", config=once, **keys)


def new_bucket(server):
    client, name = client_of(server), f"gust-{secrets.token_hex(4)}"
    client.create_bucket(Bucket=name)
    return Bucket(name, f"s3://{name}", server.url, client, server.environment)


@contextlib.contextmanager
def serve(folder):
    from botocore.exceptions import BotoCoreError, ClientError

    ports = free_ports(len(_PORTS))
    url, key, secret = f"http://{LOOPBACK}:{ports[0]}", secrets.token_hex(8), secrets.token_hex(16)
    identity = {"name": "lab", "credentials": [{"accessKey": key, "secretKey": secret}], "actions": ["Admin"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    server = Server(
        url,
        {
            "AWS_ENDPOINT_URL": url,
            "AWS_ACCESS_KEY_ID": key,
            "AWS_SECRET_ACCESS_KEY": secret,
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
        },
    )
    client = client_of(server)

    def stores():
        try:
            if not client.list_buckets()["Buckets"]:
                client.create_bucket(Bucket="ready")
            return client.put_object(Bucket="ready", Key="ready", Body=b"ready")
        except (BotoCoreError, ClientError):
            return False

    command = [
        *(PREFIX / "bin/weed", "server", "-dir=.", f"-ip={LOOPBACK}", f"-ip.bind={LOOPBACK}"),
        *("-master.telemetry=false", "-master.volumeSizeLimitMB=64", "-volume.minFreeSpace=50MiB"),
        # Each bucket takes several volumes, and each test a bucket.
        "-volume.max=2000",
        *("-s3", "-s3.config=s3.json", "-s3.port.iceberg=0"),
        *("-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock"),
        *(f"{flag}={port}" for flag, port in zip(_PORTS, ports, strict=True)),
    ]
    with running(command, folder / "log", stores, env=clean_environment()):
        yield server
    # It offers no option for where these go.
    for port in ports:
        for socket in Path("/tmp").glob(f"seaweedfs-*-grpc-{port}.sock"):
            socket.unlink()
