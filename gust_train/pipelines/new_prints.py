"""New prints have arrived: each process that has some in a revision is segmented, swept, evaluated and gated."""

from typing import Any

from kfp import dsl

from gust_train.components import evaluation, planning, promotion, segmentation, sweep
from gust_train.pipelines.placement import Needs
from gust_train.pipelines.target import Target
from gust_train.steps.pipeline.order import Order


def new_prints(order: Order, target: Target) -> Any:
    """`order` gives the defaults of the pipeline's parameters. Every task reads or changes a server: none is cached."""
    placed = target.placed

    # A pipeline of its own, since no task can wait for one that is under a condition.
    @dsl.pipeline
    def processes(tickets: list[str]) -> None:
        with dsl.ParallelFor(tickets, parallelism=target.parallel) as ticket:
            process = {"ticket": ticket, "retries": target.retries}
            cut = placed(segmentation.segment(**process), Needs(2, 8, git=True))
            with dsl.If(cut.outputs["Output"] == True, "segmented"):  # noqa: E712
                swept = placed(sweep.sweep(**process, ray=target.ray, cells=cut.outputs["cells"]), target.for_sweep())
                with dsl.If(swept.outputs["Output"] == True, "trained"):  # noqa: E712
                    cells, model = cut.outputs["cells"], swept.outputs["model"]
                    scored = placed(evaluation.evaluate(**process, cells=cells, model=model), target.for_networks())
                    placed(promotion.promote(**process, model=model).after(scored), Needs(2, 8))

    @dsl.pipeline(name="gust-new-prints", description=__doc__)
    def pipeline(
        repo: str = order.repo,
        revision: str = order.revision or "HEAD",
        profile: str = order.profile,
        seed: int = order.seed,
        steps: int = order.steps,
        trials: int = order.trials,
        promote: bool = order.promote,
        remote: str = order.remote,
        start: str = order.start,
        again: bool = order.again,
    ) -> None:
        sizes = {"profile": profile, "seed": seed, "steps": steps, "trials": trials}
        data = {"repo": repo, "revision": revision, "remote": remote}
        plan = planning.plan_new_prints(run=target.run, **sizes, **data, promote=promote, start=start, again=again)
        learned = processes(tickets=placed(plan, Needs(1, 2, git=True)).output).set_caching_options(False)
        placed(planning.summarize(run=target.run).after(learned), Needs(1, 2))

    return pipeline
