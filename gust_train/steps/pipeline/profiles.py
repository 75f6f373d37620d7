"""The sizes at which a pipeline runs."""

from dataclasses import dataclass

from gust_train.errors import InputError


@dataclass(frozen=True)
class Training:
    """None leaves the recipe's value."""

    steps: int | None = None
    batch: int | None = None


@dataclass(frozen=True)
class Profile:
    resolution: int | None = None
    finetuning: Training = Training()
    trials: int | None = None
    """None for the sweep's whole grid."""
    folds: int = 3
    samples: int = 256
    """Of each model for each design that is evaluated, and as many true cells where they are simulated."""

    # The rest concerns only a run from scratch.
    recipe: str = "default"
    pretraining: Training = Training()
    pretraining_designs: int | None = None
    process: str = "resin"
    printed_designs: int = 15
    copies: int = 64
    test_designs: int = 20


PROFILES = {
    "smoke": Profile(
        resolution=32,
        finetuning=Training(steps=2, batch=4),
        trials=1,
        folds=2,
        samples=8,
        pretraining=Training(steps=2, batch=4),
        pretraining_designs=8,
        printed_designs=6,
        copies=4,
        test_designs=2,
    ),
    "laptop": Profile(
        finetuning=Training(steps=150),
        trials=3,
        folds=2,
        samples=128,
        pretraining=Training(steps=1200, batch=16),
        pretraining_designs=1000,
        test_designs=6,
    ),
    "full": Profile(),
    "paper": Profile(samples=3000, recipe="paper", process="paper-target"),
}


def profile_named(name: str) -> Profile:
    if name not in PROFILES:
        raise InputError(f"--profile is '{name}'. Use one of {', '.join(PROFILES)}.")
    return PROFILES[name]
