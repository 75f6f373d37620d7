"""Markdown tables, printed row by row."""


def print_row(*cells: str | float) -> None:
    print(f"| {' | '.join(cell if isinstance(cell, str) else f'{cell:.2f}' for cell in cells)} |", flush=True)


def print_header(*names: str) -> None:
    print_row(*names)
    print_row(*["---"] * len(names))


def start_table(method: str, *names: str) -> None:
    """A paragraph on how the figures are measured, and the names of the columns."""
    print(f"\n{method}\n")
    print_header(*names)


def figure(value: float) -> str:
    """Three digits, or all of those before the point."""
    return f"{value:,.0f}" if abs(value) >= 99.95 else f"{value:#.3g}"
