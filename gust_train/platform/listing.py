"""The registry's versions, for people and for scripts."""

import json
from itertools import groupby

from gust_train.platform.names import address, model_name
from gust_train.platform.versions import PASSED, Version

_HEADING = ["version", "role", "gate", "registered", "designs", "cells", "out-of-fold CRPS", "data", "code"]


def aligned(rows: list[list[str]], indent: str = "") -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [indent + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def as_text(versions: list[Version]) -> str:
    blocks = []
    for process, group in groupby(versions, lambda version: version.process):
        own = list(group)
        lines = [f"{address(process)}  (in MLflow: {model_name(process)})", *aligned([_HEADING, *map(_row, own)], "  ")]
        champion = next((version for version in own if version.is_champion), None)
        if champion is None:
            lines.append("  It has no champion: `gust promote` makes one.")
        elif champion.gate != PASSED:
            lines.append(f"  ! {_warning(champion)}")
        blocks.append("\n".join(lines))
    return "\n\n".join(blocks)


def as_json(versions: list[Version]) -> str:
    return json.dumps([_fields(version) for version in versions], indent=2)


def _warning(champion: Version) -> str:
    tags = champion.tags
    if "forced_despite" not in tags:
        return "The champion never passed the gate: it was not made champion by `gust promote`."
    return f"The champion never passed the gate: {tags.get('promoted_by')} forced it, though {tags['forced_despite']}."


def _row(version: Version) -> list[str]:
    tags = version.tags
    score, is_undone = "unverified", tags.get("rolled_back", "") > tags.get("promoted_at", "")
    if "out_of_fold_crps" in tags:
        score = f"{tags['out_of_fold_crps']} ± {tags.get('out_of_fold_crps_error', '?')}"
    return [
        f"@{version.number}",
        ", ".join(version.aliases) or ("rolled back" if is_undone else "-"),
        version.gate or "-",
        f"{version.registered.astimezone():%Y-%m-%d %H:%M}",
        tags.get("designs", "-"),
        tags.get("cells", "-"),
        score,
        tags.get("dvc_hash", "-")[:8],
        tags.get("code_version", "-"),
    ]


def _fields(version: Version) -> dict[str, object]:
    return {
        "model": str(version),
        **version.process.model_dump(),
        "version": version.number,
        "aliases": version.aliases,
        "registered": version.registered.isoformat(timespec="seconds"),
        "mlflow_uri": f"models:/{model_name(version.process)}/{version.number}",
        "tags": version.tags,
    }
