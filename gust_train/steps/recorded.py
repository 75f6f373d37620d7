"""An output folder that is also a run in MLflow."""

import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from gust_train.diffusion.run import Run
from gust_train.outputs import copy_files, replacing_folder
from gust_train.platform.mirror import mirroring


@contextmanager
def recorded_output(out: Path | None, kind: str, parameters: dict[str, Any]) -> Iterator[Run]:
    """`out` becomes a copy of the run's folder, so that `gust record` finds the same there as was mirrored."""
    with tempfile.TemporaryDirectory() as workspace, mirroring(out) as mirror:
        run = Run(Path(workspace), parameters, mirror)
        yield run
        run.update(finished=True, ended=time.time())
        if out:
            with replacing_folder(out, kind) as draft:
                copy_files(run.folder, draft)
