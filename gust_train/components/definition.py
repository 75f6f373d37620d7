"""The one form of component that runs both in a pod and through the local runner. It installs nothing."""

from collections.abc import Callable
from typing import Any

from kfp import dsl

from gust_train.components import CPU_IMAGE


def component(function: Callable[..., Any]) -> Any:
    return dsl.component(function, base_image=CPU_IMAGE, install_kfp_package=False, artifact_previews=False)
