"""The parts of the timings, in the order in which they run."""

from collections.abc import Sequence
from typing import NamedTuple


class Part(NamedTuple):
    module: str
    group: str
    title: str
    minutes: int
    """An estimate, at the usual size on two cores."""


PARTS = {
    "homogenization": Part("benchmarks.speed.homogenization", "targets", "Homogenization", 1),
    "finetune": Part("benchmarks.speed.finetuning", "targets", "The default fine-tune", 6),
    "sampling": Part("benchmarks.speed.sampling", "targets", "Sampling", 2),
    "quantify": Part("benchmarks.speed.quantify", "targets", "Quantify, from start to report", 1),
    "synthesis": Part("benchmarks.speed.synthesis", "targets", "Synthesis", 1),
    "startup": Part("benchmarks.speed.startup", "targets", "Start-up", 1),
    "memory": Part("benchmarks.memory", "targets", "Memory", 2),
    "cells": Part("benchmarks.speed.cells", "commands", "designs, synthesize, homogenize and plate", 2),
    "photos": Part("benchmarks.speed.photos", "commands", "segment", 2),
    "predicting": Part("benchmarks.speed.predicting", "commands", "sample, quantify and evaluate", 2),
    "registry": Part("benchmarks.speed.registry", "commands", "The registry's and the workspace's commands", 2),
    "training": Part("benchmarks.speed.training", "commands", "pretrain, finetune and baseline", 4),
    "reading": Part("benchmarks.reading", "commands", "Reading files", 2),
    "paper": Part("benchmarks.speed.paper", "extras", "Fine-tuning against the paper's recipe", 20),
    "redesign": Part("benchmarks.speed.redesign", "extras", "compensate and optimize", 4),
    "demo": Part("benchmarks.speed.demo", "extras", "demo and study", 5),
    "sweep": Part("benchmarks.speed.sweep", "extras", "sweep", 8),
    "pipeline": Part("benchmarks.speed.pipeline", "extras", "What the pipeline's platform adds", 2),
    "gpu": Part("benchmarks.speed.gpu", "", "On a GPU", 10),
}
GROUPS = ("targets", "commands", "extras")
WITH_TARGETS = (*(name for name, part in PARTS.items() if part.group == "targets"), "paper", "gpu")


def chosen_parts(names: Sequence[str]) -> dict[str, Part]:
    wanted = set(names or ("targets", "commands"))
    return {name: part for name, part in PARTS.items() if {name, part.group} & wanted}


def listing() -> str:
    rows = [f"  {name:16}{part.group:10}{part.minutes:>3}  {part.title}" for name, part in PARTS.items()]
    return "\n".join(
        [
            "parts, with their group and estimated minutes on two cores:",
            *rows,
            "",
            "A part that needs the fine-tuned model makes it first, unless DIR holds it.",
            "Targets are stated for two cores: on a larger machine, start with `taskset -c 0,1`.",
        ]
    )
