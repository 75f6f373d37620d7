#!/usr/bin/env bash
# Runs the smoke pipeline's components in an image that Buildah holds: as the image's own user, who can write only to
# temporary folders, and with no network but loopback. Needs root, for the network namespace.
set -euo pipefail
image=${1:?give the image, such as gust:cpu}

container=$(buildah from --pull-never "$image")
trap 'buildah rm "$container" >/dev/null' EXIT

inside() { unshare --net sh -c 'ip link set lo up && exec "$@"' - buildah run --isolation chroot "$container" -- "$@"; }

inside sh -exc '
  test "$(id -u)" != 0
  test -z "$(find /opt /home /usr /etc /src -writable ! -type l 2>/dev/null)"
  python3 -c "import dvc.repo, mlflow.server.auth, psycopg, ray.tune"
  gust pipeline run --profile smoke --out /tmp/smoke
  find /tmp/smoke -name report.html | grep .
'
echo "$image ran the pipeline."
