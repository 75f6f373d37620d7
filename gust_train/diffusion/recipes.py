"""The two configurations of the one network family and training loop."""

import math
from dataclasses import dataclass, replace

from gust_train.diffusion.noise import TIMESTEPS
from gust_train.diffusion.settings import Architecture, Schedule
from gust_train.errors import InputError
from gust_train.synthesis.family import TRAITS


@dataclass(frozen=True)
class Recipe:
    name: str
    architecture: Architecture
    pretraining: Schedule
    finetuning: Schedule
    sampler: str
    evaluations: int
    designs: int
    """How many designs pretraining generates when it is given no cells."""
    process: tuple[str, int] | None
    """The process and copies of a fixed pretraining set; None for fresh cells of the whole family."""
    sketches: bool
    trims: bool
    views: int = 1
    """In how many flips and turns fine-tuning sees the cells."""
    full_rate_cells: int = 1
    """With fewer cells the rate of fine-tuning falls as their square root, or the network learns them by heart."""

    def finetuning_for(self, cells: int) -> Schedule:
        factor = math.sqrt(min(cells / self.full_rate_cells, 1))
        return replace(self.finetuning, learning_rate=factor * self.finetuning.learning_rate)


DEFAULT = Recipe(
    "default",
    Architecture(code_size=len(TRAITS)),
    pretraining=Schedule(
        steps=16_000,
        batch=32,
        learning_rate=2e-3,
        optimizer="muon",
        code_learning_rate=0.01,
        warmup_share=0.005,
        cooldown_share=0.8,
        gradient_limit=1.0,
        average_power=30,
    ),
    finetuning=Schedule(
        steps=300,
        batch=16,
        learning_rate=6e-4,
        optimizer="muon",
        code_learning_rate=0.03,
        code_only_share=0.1,
        warmup_share=0.05,
        cooldown_share=0.5,
        gradient_limit=1.0,
        average_power=6,
    ),
    sampler="probability-flow",
    evaluations=6,
    designs=8000,
    process=None,
    sketches=True,
    trims=True,
    views=8,
    full_rate_cells=960,
)

# The paper gives no widths. Its rate falls by a tenth every 5,000 steps of pretraining and 960 of fine-tuning.
PAPER = Recipe(
    "paper",
    Architecture("noise", widths=(32, 64, 64, 128, 128), fold=1, attention_from=0, norm_groups=8, spade_hidden=16),
    pretraining=Schedule(steps=180_000, batch=64, learning_rate=8e-4, decays=36, lowest_rate=1e-6),
    finetuning=Schedule(steps=38_400, batch=64, learning_rate=8e-4, decays=40, lowest_rate=1e-6),
    sampler="ancestral",
    evaluations=TIMESTEPS,
    designs=3000,
    process=("paper-source", 20),
    sketches=False,
    trims=False,
)

RECIPES = {recipe.name: recipe for recipe in (DEFAULT, PAPER)}


def recipe_named(name: str) -> Recipe:
    if name not in RECIPES:
        raise InputError(f"--recipe: there is no recipe '{name}'. Use {' or '.join(RECIPES)}.")
    return RECIPES[name]
