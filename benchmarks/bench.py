"""One run of the timings: its size, its folder, and its verdicts on the targets."""

import json
from argparse import Namespace
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from benchmarks.parts import WITH_TARGETS
from benchmarks.tables import print_row, start_table
from gust_train.cores import available_cores

Value = TypeVar("Value")


@dataclass(frozen=True)
class Bench:
    """A part runs in an empty folder of its own within `folder`."""

    folder: Path
    options: Namespace

    @property
    def smoke(self) -> bool:
        return self.options.size == "smoke"

    def sized(self, usual: Value, smoke: Value) -> Value:
        return smoke if self.smoke else usual

    def target(self, job: str, wanted: str, measured: str, met: bool | None, cores: int | None = None) -> None:
        """`met` is None where this machine cannot tell, and `cores` is how many the target is stated for."""
        judged = met is not None and not self.smoke and cores in (None, available_cores())
        rows = {(row[0], row[1]): row for row in self._targets()}
        rows[job, wanted] = [job, wanted, measured, ("yes" if met else "**no**") if judged else "not judged"]
        (self.folder / "targets.json").write_text(json.dumps([*rows.values()], indent=1), encoding="utf-8")

    def print_targets(self) -> None:
        """Those of earlier runs in this folder too."""
        method = "A target is judged only at the usual size, and on the cores or the device that it names."
        start_table(method, "job", "target", "measured", "met")
        for row in self._targets():
            print_row(*row)
        if missing := [f"`{name}`" for name in WITH_TARGETS if not (self.folder / f"{name}.md").exists()]:
            print(f"\nThe targets of these parts were not measured: {', '.join(missing)}.")

    def _targets(self) -> list[list[str]]:
        path = self.folder / "targets.json"
        return json.loads(path.read_bytes()) if path.exists() else []
