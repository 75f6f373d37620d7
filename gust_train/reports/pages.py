"""Filling a page's template. Every value is escaped, so users' text stays text."""

from importlib.metadata import version
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from gust_train.reports import densities

REPORT = "report.html"
"""The page of every output that is a folder."""


def number(value: float) -> str:
    return f"{value + 0.0:.4g}" if abs(value) >= 1e4 or value == 0 else f"{value:#.4g}".rstrip(".")


def rounded(value: float, digits: int = 3) -> str:
    """To significant digits, without trailing zeros."""
    return f"{float(f'{value + 0.0:.{digits}g}'):g}"


def percent(share: float) -> str:
    """Never rounds to all or none what is not all or none."""
    if 0 < share < 0.001:
        return "under 0.1%"
    return "over 99.9%" if 0.999 < share < 1 else f"{100 * share:.1f}%"


_TEMPLATES = Environment(
    loader=PackageLoader("gust_train.reports"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters.update(number=number, rounded=rounded, percent=percent)
_TEMPLATES.globals.update(PLOT_WIDTH=densities.WIDTH, PLOT_HEIGHT=densities.HEIGHT)


def write_page(path: Path, template: str, **values: Any) -> None:
    page = _TEMPLATES.get_template(template).render(gust_version=version("gust-train"), **values)
    path.write_text(page, encoding="utf-8", errors="replace")
