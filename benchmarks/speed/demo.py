"""The commands that do a whole job by themselves."""

import gust_train as gust
from benchmarks.bench import Bench
from benchmarks.speed.commands import start_commands, time_job
from benchmarks.speed.inputs import Inputs, score_text
from benchmarks.speed.outputs import evaluated_distance
from benchmarks.trials import mean_scores


def demo_score(_: str) -> str:
    true = gust.read_cells("demo/truth.npz")
    return score_text(mean_scores(gust.sample(gust.load_model("demo/model"), true, 128), true))


def run(bench: Bench) -> None:
    Inputs(bench).warm_up()
    start_commands(
        "These two have no function. The study's score is that of its default model, after a token training."
    )
    time_job("`study --size smoke`", "study --size smoke --out study", lambda _: evaluated_distance("study/evaluation"))
    time_job("`demo`", f"demo {bench.sized('', '--steps 2')}", demo_score)
