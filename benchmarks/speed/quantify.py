"""`gust quantify` from start to report, beside the textbook's homogenization of its cells."""

import gust_train as gust
from benchmarks.bench import Bench
from benchmarks.speed.inputs import MODEL, Inputs
from benchmarks.speed.outputs import difference_from, report_distance
from benchmarks.speed.peers import textbook_stiffness, timed_on_one_core
from benchmarks.tables import figure, print_row, start_table
from benchmarks.timing import launch_gust
from gust_train.mechanics.edges import match_edges


def run(bench: Bench) -> None:
    inputs, samples, few = Inputs(bench), bench.sized(3000, 16), bench.sized(32, 2)
    model, true = inputs.model(), gust.read_cells(inputs.unseen(1))
    start_table(
        f"One unseen design, of volume fraction {true.nominal.mean():.2f}. The command samples, matches edges, "
        f"homogenizes and writes its report. The textbook only homogenizes, on one core: its time is extrapolated from "
        f"the first {few} of the same cells, and its stiffness is compared with their rows in `samples.csv`.",
        *("way", "seconds", "CPU seconds", "peak GB", "score"),
    )
    gust.quantify(model, true, 2)
    cost = launch_gust(f"quantify {MODEL} {inputs.one_design()} -n {samples} --out report")
    costs = figure(cost.seconds), figure(cost.cpu_seconds), cost.gigabytes
    print_row(f"`gust quantify -n {samples}`", *costs, report_distance("report", true))
    cells = match_edges(gust.sample(model, true, few).fabricated, true.nominal[0])
    seconds, expected = timed_on_one_core(textbook_stiffness, cells)
    textbook = seconds * samples / few
    print_row("textbook, extrapolated", figure(textbook), "", "", difference_from(expected, "report/samples.csv"))
    speed = textbook / cost.seconds
    measured = f"{speed:.1f} times, {cost.seconds:.1f} s"
    bench.target("`quantify -n 3000`", "15 times the textbook alone, about 16 s", measured, speed >= 15, cores=2)
