"""A pipeline as the file that Kubeflow runs."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from gust_train.errors import InputError, require_extra
from gust_train.outputs import replacing_file
from gust_train.pipelines.cluster import A100_POOLS, Cluster
from gust_train.platform.staging import through_s3
from gust_train.steps.pipeline.order import FROM_SCRATCH, NEW_PRINTS, ON_A_CLUSTER, Order

if TYPE_CHECKING:
    from gust_train.pipelines.target import Target


def graph(order: Order, target: "Target") -> Any:
    from gust_train.pipelines.from_scratch import from_scratch
    from gust_train.pipelines.new_prints import new_prints

    return {FROM_SCRATCH: from_scratch, NEW_PRINTS: new_prints}[order.pipeline](order, target)


@through_s3(texts=("out",))
def compile_pipeline(out: str | Path, order: Order = ON_A_CLUSTER, cluster: Cluster = A100_POOLS) -> None:
    require_extra("kfp", "gust pipeline")
    from kfp.compiler import Compiler

    from gust_train.pipelines.target import Target

    if Path(out).suffix not in (".yaml", ".yml"):
        raise InputError(f"{out} is no name for a YAML file, which Kubeflow asks for. End it in .yaml.")
    with replacing_file(out) as draft:
        Compiler().compile(graph(order, Target(cluster)), str(draft))
