#!/usr/bin/env bash
# Installs the last commit as a user would, in a new environment under TMPDIR, and runs it away from the checkout:
# from a wheel, then from a Git address, and last with the [platform] extra that GUST's own message asks for.
set -euo pipefail
python=${1:?give a Python, and --small for a demo of a few cells and steps}
checks=$(cd "$(dirname "$0")" && pwd)
checkout=$(git -C "$checks" rev-parse --show-toplevel)
demo=(gust demo)
if [[ ${2:-} == --small ]]; then demo=(python "$checks/small_demo.py"); fi

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
unset PYTHONPATH MLFLOW_TRACKING_URI
"$python" -m venv venv
PATH=$scratch/venv/bin:$PATH
git clone --quiet "$checkout" clone
cp clone/constraints.txt .

install() { pip install --quiet --no-compile --constraint constraints.txt "$@"; }
run_demo() { (mkdir "$1" && cd "$1" && "${demo[@]}" && test -s demo/report.html); }

echo "From a wheel, on $(python --version)."
pip wheel --quiet --no-deps --wheel-dir wheels ./clone
install wheels/*.whl
rm -rf clone wheels
gust --help >/dev/null
run_demo from-wheel

echo 'From a Git address.'
pip uninstall --quiet --yes gust-train
install "git+file://$checkout"
run_demo from-git

echo 'Without the [platform] extra, and then with it.'
advice=$(python "$checks/without_extra.py")
eval "$advice --quiet --no-compile"
gust pipeline compile --out pipeline.yaml
pip check
echo "The installation works on $(python --version)."
