"""The services around the science. Importing this package stops their libraries from calling out."""

import os
import re

# What the user has set stays. Child processes inherit these.
for _name, _value in {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "DVC_NO_ANALYTICS": "1",
    "RAY_USAGE_STATS_ENABLED": "0",
    # A server that is away should cost seconds: the run can be recorded afterwards.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "20",
    "MLFLOW_LOGGING_LEVEL": "WARNING",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    # Or a registered model would take along the lock file of whatever project the current folder holds.
    "MLFLOW_UV_AUTO_DETECT": "false",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
}.items():
    os.environ.setdefault(_name, _value)

# Without keys, boto3 asks a cloud's metadata service for some. A server on this machine takes none of those.
if re.match(r"https?://(localhost|127\.[\d.]+|\[::1\])(:|/|$)", os.environ.get("AWS_ENDPOINT_URL", "")):
    os.environ.setdefault("AWS_EC2_METADATA_DISABLED", "true")
