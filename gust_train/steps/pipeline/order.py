"""What a user asks of a pipeline. Its fields are the parameters of a compiled one, where 0 and "" stand for none."""

from dataclasses import dataclass, replace

from gust_train.errors import InputError
from gust_train.platform.credentials import refuse_credentials
from gust_train.steps.pipeline.profiles import Profile, profile_named

FROM_SCRATCH, NEW_PRINTS = "from-scratch", "new-prints"


@dataclass(frozen=True)
class Order:
    pipeline: str = FROM_SCRATCH
    profile: str = "laptop"
    seed: int = 0
    steps: int = 0
    """Of fine-tuning, in place of the profile's. Likewise `trials`."""
    trials: int = 0
    promote: bool = True
    remote: str = ""
    """The DVC remote that cell sets are pushed to. For new prints, by default the revision's own."""

    # These three concern only new prints.
    repo: str = ""
    revision: str = ""
    start: str = ""

    again: bool = False
    """Whether to learn also the processes whose prints have not changed, and to pass over Kubeflow's cache."""

    def __post_init__(self) -> None:
        profile_named(self.profile)
        if self.pipeline not in (FROM_SCRATCH, NEW_PRINTS):
            raise InputError(f"There is no pipeline '{self.pipeline}'. Use {FROM_SCRATCH} or {NEW_PRINTS}.")
        for option, count in (("--steps", self.steps), ("--trials", self.trials), ("--seed", self.seed)):
            if count < 0:
                raise InputError(f"{option} is {count}. Give a positive number.")
        of_prints = {"--repo": self.repo, "--revision": self.revision, "--from": self.start}
        for option, value in of_prints.items():
            if value and self.pipeline == FROM_SCRATCH:
                raise InputError(f"{option} is not for {FROM_SCRATCH}, which takes no inputs. Run {NEW_PRINTS}.")
        for option, text in (of_prints | {"--remote": self.remote}).items():
            refuse_credentials(option, text, "Git has its credential helper, and S3 the AWS_* variables")
            if "{{" in text:
                raise InputError(f"{option} holds '{{{{', which Kubeflow takes for a placeholder. Use another name.")

    @property
    def sizes(self) -> Profile:
        sizes = profile_named(self.profile)
        finetuning = replace(sizes.finetuning, steps=self.steps or sizes.finetuning.steps)
        return replace(sizes, finetuning=finetuning, trials=self.trials or sizes.trials)


ON_A_LAPTOP, ON_A_CLUSTER = Order(), Order(profile="full")
