"""Commands on the registry."""

import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from gust_train.cli import options
from gust_train.cli.console import shown_progress

if TYPE_CHECKING:
    from gust_train.platform.versions import Version


def registered_line(version: "Version") -> str:
    if version.is_champion:
        return f"It is registered as {version}, the champion."
    return f"It is registered as {version}. To make it the champion: gust promote {shlex.quote(str(version))}"


def models(
    process: Annotated[str | None, Argument(help="PRINTER/RESIN/SETTING. By default every process.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print every version with all its tags, for scripts.")] = False,
) -> None:
    """List the registered models of each printer, resin and setting."""
    from gust_train.platform import listing, store
    from gust_train.steps import registry

    versions = registry.registered_models(process)
    if as_json:
        print(listing.as_json(versions))
    else:
        print(listing.as_text(versions) or f"No model is registered in {store.shown_uri()}. `gust finetune` adds one.")


def promote(
    model: Annotated[str, Argument(help="PRINTER/RESIN/SETTING@VERSION, by default its challenger; or a folder.")],
    cells: Annotated[Path | None, Option(help="True cells to compare on. By default the version's own.")] = None,
    force: Annotated[bool, Option("--force", help="Promote it even if the gate refuses. This is recorded.")] = False,
    out: Annotated[Path | None, Option(help="A folder for the comparison's report and table.")] = None,
    solid: options.Solid = None,
    seed: options.Seed = 0,
    device: options.Device = None,
) -> None:
    """Make a version its process's champion, unless it is unverified, worse, or its intervals fail."""
    from gust_train.steps import promotion

    with shown_progress() as progress:
        result = promotion.promote(
            model, cells=cells, force=force, out=out, solid=solid, seed=seed, device=device, progress=progress
        )
    *comparison, verdict = result.lines()
    for line in comparison:
        print(line, flush=True)
    print(verdict, file=sys.stdout if result.promoted else sys.stderr)
    if not result.promoted:
        raise Exit(1)


def rollback(
    process: Annotated[str, Argument(help="PRINTER/RESIN/SETTING")],
    force: Annotated[bool, Option("--force", help="Undo even a first promotion, which leaves no champion.")] = False,
) -> None:
    """Undo a process's latest promotion. Run it again to go further back."""
    from gust_train.steps import registry

    print(registry.rollback(process, force=force))


def export(
    model: Annotated[str, Argument(help="PRINTER/RESIN/SETTING[@VERSION]")],
    out: options.OutFolder,
) -> None:
    """Copy a version out of the registry into a folder."""
    from gust_train.steps import opening

    opening.export(model, out)
    print(f"Wrote {out}.")
