"""Accounts on the lab's MLflow server. `python -m gust_train.platform.accounts NAME` adds one, or resets its password.

It signs in as the administrator, from MLFLOW_TRACKING_URI, MLFLOW_TRACKING_USERNAME and MLFLOW_TRACKING_PASSWORD.
"""

import argparse
import getpass
import os
import sys

from mlflow.exceptions import MlflowException
from mlflow.server.auth.client import AuthServiceClient

ROLE = "lab"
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
    role = {each.name: each for each in client.list_roles("default")}.get(ROLE) or client.create_role("default", ROLE)
    granted = {each.resource_type for each in client.list_role_permissions(role.id)}
    for resource in _RIGHTS.keys() - granted:
        client.add_role_permission(role.id, resource, "*", _RIGHTS[resource])
    return role.id


def main() -> None:
    parser = argparse.ArgumentParser(description="Add an MLflow account. Its password is GUST_NEW_PASSWORD, or asked.")
    parser.add_argument("name")
    parser.add_argument("--read-only", action="store_true", help="may not change the lab's runs and models")
    given = parser.parse_args()
    password = os.environ.get("GUST_NEW_PASSWORD") or getpass.getpass(f"New password for {given.name}: ")
    try:
        admit(AuthServiceClient(os.environ["MLFLOW_TRACKING_URI"]), given.name, password, writes=not given.read_only)
    except MlflowException as error:
        sys.exit(f"The account {given.name} was not set up: {error.message}")
    print(f"{given.name} may {'read' if given.read_only else 'train, promote and roll back'}.")


if __name__ == "__main__":
    main()
