#!/usr/bin/env bash
# Uses an image that Buildah holds as the cluster does: as the image's own user, who can write only to temporary
# folders, and with no network but loopback. Needs root, for the namespaces.
set -euo pipefail
image=${1:?give the image, such as gust:cpu}

container=$(buildah from --pull-never "$image")
trap 'buildah rm "$container" >/dev/null' EXIT

# Whatever the script starts ends with its namespace.
inside() {
  unshare --net --pid --kill-child --mount-proc sh -c 'ip link set lo up && "$@"' - \
    buildah run --isolation chroot "$container" -- bash -euo pipefail -c "$(cat)"
}

inside <<'SCRIPT'
# As a step's pod is told its share of the node.
export OMP_NUM_THREADS=1 NUMBA_NUM_THREADS=1
test "$(id -u)" != 0
test -z "$(find /opt /home /usr /etc /src -writable ! -type l 2>/dev/null)"
python3 -c 'import dvc.repo, mlflow.server.auth, psycopg'

echo 'Git gets its token from the environment.'
echo url=https://git.example.org | GIT_USERNAME=lab GIT_PASSWORD='a %s $b' git credential fill | grep -qxF 'password=a %s $b'

echo "A Ray head starts, and passes the manifests' probe."
RAY_AUTH_MODE=token RAY_AUTH_TOKEN=$RANDOM$RANDOM ray start --head --num-cpus=0 --no-monitor --block \
  --dashboard-agent-listen-port=52365 >/tmp/ray.log 2>&1 &
ray=$!
until python3 -c 'from urllib.request import urlopen; urlopen("http://127.0.0.1:52365/api/healthz")' 2>/dev/null; do
  if ((SECONDS > 600)) || ! kill -0 $ray; then cat /tmp/ray.log; exit 1; fi
  sleep 3
done
kill $ray

echo "The smoke pipeline's components run."
gust pipeline run --profile smoke --out /tmp/smoke || { tail -n 50 /tmp/smoke/.pipeline/log.txt; exit 1; }
test -s /tmp/smoke/report.html
SCRIPT
echo "$image works."
