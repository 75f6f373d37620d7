"""The rules of a sweep: which trials go on to the next fold, and whether any beats the default.

The first folds' designs choose each strategy's learning rate, and the other designs grade that choice against the
default. Every decision follows from the scores alone, so neither the order of the results nor a resume changes it.
"""

from dataclasses import dataclass, field
from enum import StrEnum

import numpy as np
import scipy

CONFIDENCE = 0.9
"""That the intervals of all strategies hold at once."""
LEAST_GAIN = 0.02
"""Designs that one training predicts share its luck, which their scatter cannot show. So a smaller gain is no win."""


@dataclass(frozen=True)
class Trial:
    freeze: str
    learning_rate: float

    def __str__(self) -> str:
        return f"{self.freeze} at {self.learning_rate:.3g}"


class Standing(StrEnum):
    READY = "ready for its next fold"
    WAITING = "waiting for other trials"
    FINISHED = "finished"
    OUTRUN = "stopped: another rate did better"
    BEHIND = "stopped: clearly worse than the default"
    DIVERGED = "stopped: diverged"

    @property
    def is_over(self) -> bool:
        return self not in (Standing.READY, Standing.WAITING)


@dataclass(frozen=True)
class Gap:
    """A trial's CRPS less the default's on the same grading designs, over the default's. Below zero is better."""

    value: float
    margin: float
    """Half the width of its interval."""
    by_design: list[float]

    @property
    def low(self) -> float:
        return self.value - self.margin

    @property
    def high(self) -> float:
        return self.value + self.margin

    @property
    def is_win(self) -> bool:
        return self.high < 0 and self.value <= -LEAST_GAIN

    def __str__(self) -> str:
        return f"{self.value:+.1%} ({self.low:+.1%} to {self.high:+.1%})"


@dataclass(frozen=True)
class Race:
    trials: list[Trial]
    """The first is the default."""
    folds: int
    scores: dict[Trial, list[list[float] | None]] = field(default_factory=dict)
    """For each fold so far, the CRPS of its designs, or None where training diverged."""

    @property
    def default(self) -> Trial:
        return self.trials[0]

    @property
    def tuning_folds(self) -> int:
        return max(self.folds // 3, 1)

    @property
    def comparisons(self) -> int:
        """How many gaps a win could be claimed from: one for each strategy."""
        return len({trial.freeze for trial in self.trials[1:]})

    def add(self, trial: Trial, scores: list[float] | None) -> None:
        self.scores.setdefault(trial, []).append(scores)

    def done(self, trial: Trial) -> int:
        return len(self.scores.get(trial, ()))

    def tuning_scores(self, trial: Trial) -> np.ndarray:
        return self._joined(trial, 0, self.tuning_folds)

    def grading_scores(self, trial: Trial) -> np.ndarray:
        return self._joined(trial, self.tuning_folds, self.folds)

    def standing(self, trial: Trial) -> Standing:
        done = self.done(trial)
        if self._diverged(trial, self.folds):
            return Standing.DIVERGED
        if trial != self.default and done >= self.tuning_folds:
            rivals = [each for each in self.trials if each.freeze == trial.freeze]
            rivals = [each for each in rivals if not self._diverged(each, self.tuning_folds)]
            if any(self.done(each) < self.tuning_folds for each in rivals):
                return Standing.WAITING
            if trial != min(rivals, key=lambda each: self.tuning_scores(each).mean()):
                return Standing.OUTRUN
            if self.tuning_folds < done < self.folds and not self._diverged(self.default, done):
                if self.done(self.default) < done:
                    return Standing.WAITING
                # Giving up on a trial can only lose a win, never make a false one.
                if (gap := self.gap(trial)) and gap.low > 0:
                    return Standing.BEHIND
        return Standing.FINISHED if done == self.folds else Standing.READY

    def gap(self, trial: Trial) -> Gap | None:
        """Student's interval over designs, widened for all comparisons as Bonferroni's. None with under two designs."""
        own, default = self.grading_scores(trial), self.grading_scores(self.default)
        count = min(len(own), len(default))
        if trial == self.default or count < 2:
            return None
        gaps = (own[:count] - default[:count]) / (default[:count].mean() or 1)
        reach = scipy.special.stdtrit(count - 1, 1 - (1 - CONFIDENCE) / (2 * self.comparisons))
        return Gap(float(gaps.mean()), float(reach * gaps.std(ddof=1) / np.sqrt(count)), gaps.tolist())

    def gaps(self) -> dict[Trial, Gap]:
        """Of the trials that were graded, the best first."""
        gaps = {trial: gap for trial in self.trials if (gap := self.gap(trial))}
        return dict(sorted(gaps.items(), key=lambda item: item[1].value))

    def winners(self) -> list[Trial]:
        """The trials that clearly beat the default, the best first."""
        return [trial for trial, gap in self.gaps().items() if gap.is_win and self.standing(trial) == Standing.FINISHED]

    @property
    def chosen(self) -> Trial:
        return next(iter(self.winners()), self.default)

    def trainings(self) -> int:
        """How many there are in all, if no more strategies are given up."""
        going = [trial for trial in self.trials[1:] if not self.standing(trial).is_over]
        total = sum(max(self.done(trial), self.tuning_folds) for trial in self.trials[1:]) + self.folds
        for freeze in {trial.freeze for trial in going}:
            furthest = max(self.done(trial) for trial in going if trial.freeze == freeze)
            total += self.folds - max(furthest, self.tuning_folds)
        return total

    def headline(self) -> str:
        default, gaps = f"the default ({self.default})", self.gaps()
        if len(self.trials) == 1:
            cause = "no other was tried" if self.folds else "too few designs can be held out to compare others"
            return f"Kept {default}: {cause}."
        if winners := self.winners():
            best, gap = winners[0], gaps[winners[0]]
            line = f"{best} beats {default}: its CRPS differs by {gap} on {len(gap.by_design)} designs."
            if others := ", ".join(map(str, winners[1:])):
                line += f" So too: {others}. The sweep tests each against the default, not against each other."
            return line
        line = f"No strategy clearly beats {default}, so it is kept."
        for trial, gap in gaps.items():
            return f"{line} The nearest is {trial}, whose CRPS differs by {gap} on {len(gap.by_design)} designs."
        return line

    def _diverged(self, trial: Trial, folds: int) -> bool:
        return None in self.scores.get(trial, [])[:folds]

    def _joined(self, trial: Trial, first: int, last: int) -> np.ndarray:
        return np.array([score for fold in self.scores.get(trial, [])[first:last] for score in fold or ()])
