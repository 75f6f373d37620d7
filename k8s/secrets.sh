#!/usr/bin/env bash
# Makes the cluster's secrets in kubectl's current context. Run it again to change the keys of S3 or git: the random
# passwords are made only once. Values travel through pipes, since any user can read a program's arguments.
set -euo pipefail
: "${AWS_ACCESS_KEY_ID:?export the key that the cluster uses for S3}"
: "${AWS_SECRET_ACCESS_KEY:?export the key that the cluster uses for S3}"
[[ -z ${GIT_USERNAME:-} ]] || : "${GIT_PASSWORD:?export a token that reads the workspace, or unset GIT_USERNAME}"
steps=${STEPS_NAMESPACE:-kubeflow}

# NAMESPACE NAME KEY=VALUE...
write() {
  printf '%s\n' "${@:3}" |
    kubectl -n "$1" create secret generic "$2" --from-env-file=/dev/stdin --dry-run=client -o yaml |
    kubectl apply --server-side --force-conflicts -f -
}

# NAMESPACE NAME KEY...
make_once() {
  local found key pairs=()
  found=$(kubectl -n "$1" get secret "$2" --ignore-not-found -o name)
  [[ -z $found ]] || return 0
  for key in "${@:3}"; do pairs+=("$key=$(openssl rand -hex 32)"); done
  write "$1" "$2" "${pairs[@]}"
}

# NAMESPACE NAME KEY
value_of() { kubectl -n "$1" get secret "$2" -o "go-template={{index .data \"$3\" | base64decode}}"; }

make_once gust postgres password
make_once gust mlflow MLFLOW_AUTH_ADMIN_PASSWORD MLFLOW_FLASK_SERVER_SECRET_KEY
make_once gust mlflow-pipeline password
make_once gust-ray gust-ray auth_token

password=$(value_of gust mlflow-pipeline password)
token=$(value_of gust-ray gust-ray auth_token)
s3=("AWS_ACCESS_KEY_ID=$AWS_ACCESS_KEY_ID" "AWS_SECRET_ACCESS_KEY=$AWS_SECRET_ACCESS_KEY")
write gust s3 "${s3[@]}"
write "$steps" gust "${s3[@]}" MLFLOW_TRACKING_USERNAME=pipeline "MLFLOW_TRACKING_PASSWORD=$password"
write "$steps" gust-ray "auth_token=$token"
[[ -z ${GIT_USERNAME:-} ]] || write "$steps" gust-git "GIT_USERNAME=$GIT_USERNAME" "GIT_PASSWORD=$GIT_PASSWORD"
