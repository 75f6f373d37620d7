"""`python -m tests.servers FILE [s3]` serves until interrupted, and writes the variables to `source` to FILE."""

import contextlib
import shlex
import signal
import sys
import tempfile
from pathlib import Path

import gust_train.platform  # noqa: F401  Stops MLflow from calling out.

from . import postgres, seaweed, tracking

signal.signal(signal.SIGTERM, signal.default_int_handler)
with contextlib.suppress(KeyboardInterrupt), contextlib.ExitStack() as stack:
    start = stack.enter_context
    s3 = start(seaweed.serve(Path(start(tempfile.TemporaryDirectory()))))
    environment = s3.environment | {"GUST_STORAGE": seaweed.new_bucket(s3).url}
    if sys.argv[2:] != ["s3"]:
        folder = Path(start(tempfile.TemporaryDirectory()))
        environment |= start(tracking.serve(folder, start(postgres.serve()), seaweed.new_bucket(s3))).environment
    variables = Path(sys.argv[1])
    variables.touch(0o600)
    stack.callback(variables.unlink)
    variables.write_text("".join(f"export {name}={shlex.quote(value)}\n" for name, value in environment.items()))
    print(f"Ready: source {variables}", flush=True)
    signal.pause()
