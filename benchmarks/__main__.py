"""Time GUST beside its peers, with a score beside each timing, and print Markdown."""

import argparse
import os
import shutil
import sys
import time
import traceback
from collections.abc import Callable, Sequence
from contextlib import chdir, redirect_stdout
from functools import partial
from importlib import import_module
from io import TextIOBase
from pathlib import Path
from typing import TextIO

from benchmarks.bench import Bench
from benchmarks.machine import description
from benchmarks.parts import GROUPS, PARTS, Part, chosen_parts, listing
from benchmarks.timing import ROOT

# No benchmark may record its runs in the user's registry, or start them on a cluster.
_USERS_SERVERS = ("MLFLOW_TRACKING", "MLFLOW_REGISTRY", "MLFLOW_EXPERIMENT", "GUST_STORAGE", "GUST_RAY")


class Both(TextIOBase):
    """Nothing waits in a buffer, so a run that is stopped keeps its rows."""

    def __init__(self, *streams: TextIO) -> None:
        self.streams = streams

    def write(self, text: str) -> int:
        for stream in self.streams:
            stream.write(text)
            stream.flush()
        return len(text)


def parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "python -m benchmarks", description=__doc__, epilog=listing(), formatter_class=argparse.RawTextHelpFormatter
    )
    add = parser.add_argument
    add("parts", nargs="*", metavar="PART", help="parts or groups of them; by default targets and commands")
    add("--size", choices=["smoke", "usual"], default="usual", help="smoke only checks that the parts run")
    add(
        "--out",
        type=Path,
        default=ROOT / "build" / "benchmarks",
        metavar="DIR",
        help="by default build/benchmarks. DIR/SIZE gets PART.md and targets.md, and keeps\n"
        "the inputs and the fine-tuned model for later runs",
    )
    add("--device", help="gpu: the device, by default the best one present")
    add("--photos", type=int, default=12, metavar="N", help="photos: how many in the large batch (12)")
    add("--profile", default="smoke", help="pipeline: its profile (smoke)")
    add("--paper-prior", type=lambda text: Path(text).resolve(), metavar="MODEL", help="paper: such as a study's")
    add("--paper-minutes", type=float, default=12, metavar="M", help="paper: or else pretrain this long (12)")
    add("--paper-steps", type=int, default=1500, metavar="N", help="paper: its longest fine-tune (1500)")
    options = parser.parse_args(arguments)
    if unknown := [name for name in options.parts if name not in {*PARTS, *GROUPS}]:
        parser.error(f"there is no part '{unknown[0]}'. Choose from: {', '.join([*GROUPS, *PARTS])}.")
    return options


def write_section(path: Path, title: str, print_body: Callable[[], None]) -> None:
    with path.open("w", encoding="utf-8") as file, redirect_stdout(Both(sys.stdout, file)):
        print(f"\n## {title}")
        print_body()


def run_part(bench: Bench, name: str, part: Part) -> None:
    work = bench.folder / name
    if work.exists():
        shutil.rmtree(work)
    work.mkdir()
    with chdir(work):
        import_module(part.module).run(bench)


def main(arguments: Sequence[str] | None = None) -> int:
    options = parse(arguments)
    for variable in [name for name in os.environ if name.startswith(_USERS_SERVERS)]:
        del os.environ[variable]
    bench, failed = Bench(options.out.resolve() / options.size, options), []
    bench.folder.mkdir(parents=True, exist_ok=True)
    caution = " This is the smoke size: its figures mean nothing, and some texts give the usual counts." * bench.smoke
    write_section(bench.folder / "machine.md", "Machine", lambda: print(f"\n{description()}{caution}"))
    for name, part in chosen_parts(options.parts).items():
        started = time.perf_counter()
        # A run is long, so one part's failure does not cost the others.
        try:
            write_section(bench.folder / f"{name}.md", part.title, partial(run_part, bench, name, part))
        except Exception:
            traceback.print_exc()
            failed.append(name)
        print(f"[{name}: {time.perf_counter() - started:.0f} s]", file=sys.stderr)
    write_section(bench.folder / "targets.md", "Targets", bench.print_targets)
    if failed:
        print(f"Failed: {', '.join(failed)}.", file=sys.stderr)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
