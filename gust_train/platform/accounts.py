"""Accounts on the lab's MLflow server. `python -m gust_train.platform.accounts NAME` adds one, or resets its password.

It runs in MLflow's own pod, whose environment holds the administrator's password.
"""

import argparse
import getpass
import os
import sys

from mlflow.exceptions import MlflowException
from mlflow.server.auth.client import AuthServiceClient

_ROLE = "lab"
# Promotion and rollback remove aliases and tags, which MLflow allows only to those who manage the model.
_RIGHTS = {"experiment": "EDIT", "registered_model": "MANAGE"}


def admit(client: AuthServiceClient, name: str, password: str, *, writes: bool) -> None:
    """Make the account so, whatever an earlier or interrupted call left."""
    try:
        client.get_user(name)
    except MlflowException as error:
        if error.error_code != "RESOURCE_DOES_NOT_EXIST":
            raise
        client.create_user(name, password)
    else:
        client.update_user_password(name, password)
    role = _lab_role(client)
    if writes != any(each.id == role for each in client.list_user_roles(name)):
        (client.assign_role if writes else client.unassign_role)(name, role)


def _lab_role(client: AuthServiceClient) -> int:
    role = {each.name: each for each in client.list_roles("default")}.get(_ROLE) or client.create_role("default", _ROLE)
    granted = {each.resource_type for each in client.list_role_permissions(role.id)}
    for resource in _RIGHTS.keys() - granted:
        client.add_role_permission(role.id, resource, "*", _RIGHTS[resource])
    return role.id


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description="Add an MLflow account. Its password is GUST_NEW_PASSWORD, or asked.")
    parser.add_argument("name")
    parser.add_argument("--read-only", action="store_true", help="may not change the lab's runs and models")
    given = parser.parse_args(arguments)
    if given.name == "admin":
        parser.error("admin's password is the secret gust/mlflow. Give a person's name.")
    if not (admin_password := os.environ.get("MLFLOW_AUTH_ADMIN_PASSWORD")):
        parser.error("MLFLOW_AUTH_ADMIN_PASSWORD is not set. Run this in MLflow's pod, with kubectl exec.")
    os.environ.update(MLFLOW_TRACKING_USERNAME="admin", MLFLOW_TRACKING_PASSWORD=admin_password)
    client = AuthServiceClient(os.environ.get("MLFLOW_TRACKING_URI", "http://localhost:5000"))
    password = os.environ.get("GUST_NEW_PASSWORD") or getpass.getpass(f"New password for {given.name}: ")
    try:
        admit(client, given.name, password, writes=not given.read_only)
    except MlflowException as error:
        sys.exit(f"The account {given.name} was not set up: {error.message}")
    print(f"{given.name} may {'read' if given.read_only else 'train, promote and roll back'}.")


if __name__ == "__main__":
    main()
