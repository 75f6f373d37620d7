"""S3 through boto3, which takes its endpoint and credentials from the usual `AWS_*` variables and files."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import boto3
from boto3.exceptions import Boto3Error
from botocore import exceptions
from botocore.config import Config

from gust_train.errors import InputError
from gust_train.platform.addresses import Address

_SETTINGS = "AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_ENDPOINT_URL"
_DENIALS = {"403", "AccessDenied", "InvalidAccessKeyId", "SignatureDoesNotMatch", "ExpiredToken", "InvalidToken"}
TRANSFERS = 8


def client() -> Any:
    config = Config(connect_timeout=10, retries={"mode": "standard"}, max_pool_connections=4 * TRANSFERS)
    try:
        return boto3.Session().client("s3", config=config)
    except (ValueError, exceptions.BotoCoreError) as error:
        # The library's text may repeat an endpoint with a password in it.
        raise InputError(f"S3's settings are wrong ({type(error).__name__}). Check AWS_PROFILE, {_SETTINGS}.") from None


@contextmanager
def reaching(address: object) -> Iterator[None]:
    """A wrong name or key is the user's to fix, and anything else is an outage."""
    try:
        yield
    except exceptions.NoCredentialsError:
        raise InputError(f"{address} needs credentials for S3, and there are none. Set {_SETTINGS}.") from None
    except exceptions.ParamValidationError:
        raise InputError(f"{address} names no valid bucket. Write it as s3://BUCKET/KEY.") from None
    except exceptions.ClientError as error:
        code = error.response["Error"].get("Code")
        if code in ("NoSuchBucket", "InvalidBucketName"):
            raise InputError(f"{address}: There is no such bucket. Check its name and AWS_ENDPOINT_URL.") from None
        if code in _DENIALS:
            raise InputError(f"{address}: S3 denies access ({code}). Check your rights, {_SETTINGS}.") from None
        raise OSError(f"{address}: S3 failed ({code}). Try again.") from None
    except (exceptions.BotoCoreError, Boto3Error) as error:
        raise OSError(f"{address}: S3 does not answer ({type(error).__name__}). Check AWS_ENDPOINT_URL.") from None


def is_object(s3: Any, address: Address) -> bool:
    # Unlike a HEAD request, a listing tells a missing bucket from a missing key. A key sorts before all it prefixes.
    first = s3.list_objects_v2(Bucket=address.bucket, Prefix=address.key, MaxKeys=1).get("Contents", [])
    return any(entry["Key"] == address.key for entry in first)


def objects_under(s3: Any, folder: Address) -> Iterator[Address]:
    prefix = folder.key and f"{folder.key}/"
    for page in s3.get_paginator("list_objects_v2").paginate(Bucket=folder.bucket, Prefix=prefix):
        for key in (entry["Key"] for entry in page.get("Contents", [])):
            if key.endswith("/"):  # A console's marker for an empty folder.
                continue
            address = folder / key.removeprefix(prefix)
            if not isinstance(address, Address) or address.key != key or ".." in address.parts:
                raise InputError(f"{folder} holds the key {key!r}, which cannot be a file's name. Rename it.")
            yield address
