"""Everything from scratch: a simulated printer, a prior, a sweep, its evaluation and the gate."""

from typing import Any

from kfp import dsl

from gust_train.components import evaluation, planning, pretraining, promotion, sweep, synthesis
from gust_train.pipelines.placement import Needs
from gust_train.pipelines.target import Target
from gust_train.steps.pipeline.ledger import ALONE
from gust_train.steps.pipeline.order import Order


def from_scratch(order: Order, target: Target) -> Any:
    """`order` gives the defaults of the pipeline's parameters."""
    placed, cached = target.placed, not order.again

    @dsl.pipeline(name="gust-from-scratch", description=__doc__)
    def pipeline(
        profile: str = order.profile,
        seed: int = order.seed,
        steps: int = order.steps,
        trials: int = order.trials,
        promote: bool = order.promote,
        remote: str = order.remote,
    ) -> None:
        plan = planning.plan_from_scratch(
            run=target.run, profile=profile, seed=seed, steps=steps, trials=trials, promote=promote, remote=remote
        )
        placed(plan, Needs(1, 2))
        # The cache key ignores the code in the image, so its hash is an input.
        pure = {"profile": profile, "seed": seed, "code": plan.outputs["code"]}
        cells = placed(synthesis.synthesize(**pure), Needs(2, 8), cached=cached).outputs
        prior = placed(pretraining.pretrain(**pure), target.for_networks(all_gpus=True), cached=cached).outputs["prior"]
        process = {"ticket": plan.outputs["ticket"], "retries": ALONE}
        swept = placed(sweep.sweep(**process, ray=target.ray, cells=cells["printed"], prior=prior), target.for_sweep())
        model = swept.outputs["model"]
        scored = placed(evaluation.evaluate(**process, cells=cells["test"], model=model), target.for_networks())
        # The gate samples a champion on new designs, which only the paper's network is too slow for on a CPU.
        gate = target.for_networks() if order.sizes.recipe == "paper" else Needs(2, 8)
        judged = placed(promotion.promote(**process, model=model).after(scored), gate)
        placed(planning.summarize(run=target.run).after(judged), Needs(1, 2))

    return pipeline
