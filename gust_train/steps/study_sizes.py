"""The sizes of the synthetic study."""

from dataclasses import dataclass, replace

from gust_train.diffusion.recipes import DEFAULT, PAPER, Recipe
from gust_train.errors import InputError
from gust_train.fitting.folds import DEFAULT_FOLDS
from gust_train.fitting.job import Job


@dataclass(frozen=True)
class StudySize:
    """The defaults are the paper's. A job without steps or minutes leaves each recipe its own steps."""

    resolution: int = 64
    default: Recipe = DEFAULT
    paper: Recipe = PAPER
    pretraining: Job = Job()
    finetuning: Job = Job()
    paper_batch: int | None = None
    folds: int = DEFAULT_FOLDS
    training_designs: int = 15
    training_copies: int = 64
    test_designs: int = 20
    samples: int = 3000
    """Of each model for each test design, and as many true cells."""


SIZES = {
    "smoke": StudySize(
        resolution=32,
        default=replace(DEFAULT, designs=8),
        paper=replace(PAPER, designs=4, process=("paper-source", 2), evaluations=2),
        pretraining=Job(steps=2, batch=4),
        finetuning=Job(steps=2, batch=4),
        paper_batch=2,
        folds=0,
        training_designs=2,
        training_copies=6,
        test_designs=2,
        samples=8,
    ),
    # On a CPU the paper's network would get a few hundred steps, and take a minute a sample. With pixels folded as
    # ours are, and attention at the coarse scales alone, it gets forty times as many.
    "laptop": StudySize(
        paper=replace(PAPER, architecture=replace(PAPER.architecture, fold=2, attention_from=2), evaluations=50),
        pretraining=Job(minutes=12),
        finetuning=Job(minutes=3),
        paper_batch=16,
        test_designs=8,
        samples=128,
    ),
    "paper": StudySize(),
}


def size_named(name: str) -> StudySize:
    if name not in SIZES:
        raise InputError(f"--size is '{name}'. Use one of {', '.join(SIZES)}.")
    return SIZES[name]
