"""Whether a block's best match is good enough, and clear enough, to file its cells under."""

from gust_train.imaging.placing import Placing
from gust_train.imaging.recognition import Library

# Shares of the mean cell's variance, beyond what the scatter of so few cells explains; the lower one holds where
# the edges are far off too. Fine pixels of misfit from simulated printers are under 1.
_MOST_UNEXPLAINED, _MOST_UNEXPLAINED_IF_FAR = 0.25, 0.065
_FAR, _POOR = 1.2, 1.0
_LEAST_LEAD = 1.15
_USUAL_GROWTH = 2.5


def refusal(placing: Placing, library: Library) -> str | None:
    best, *others = placing.matches
    name, unexplained = library.names[best.design], best.unexplained - min(3 * placing.chance, _MOST_UNEXPLAINED)
    if unexplained > (_MOST_UNEXPLAINED_IF_FAR if best.misfit > _FAR else _MOST_UNEXPLAINED):
        return f"It matches no design; the nearest is '{name}'. Check --grid and --designs, or use --overrides."
    if others and others[0].cost < _LEAST_LEAD * best.cost:
        return f"It matches two designs, '{name}' and '{library.names[others[0].design]}'. Name one in the overrides."
    return None


def reservations(placing: Placing, library: Library) -> list[str]:
    """About a match that was accepted."""
    best, *others = placing.matches
    name, notes = library.names[best.design], []
    if len(twins := (library.first_listings == best.design).nonzero()[0]) > 1:
        twin = library.names[twins[1]]
        notes.append(f"It matches two designs with the same pixels, '{name}' and '{twin}', and goes to the first.")
    if best.misfit > _POOR:
        notes.append(f"It is far from its design, '{name}'. Check on the review page that this is the right one.")
    for other in others[:1]:
        if other.misfit < best.misfit + 0.05 and other.growth != best.growth and abs(other.growth) < _USUAL_GROWTH:
            notes.append(
                f"It is taken as '{name}', but '{library.names[other.design]}' printed thicker or thinner would look "
                "the same. If that is what it is, say so in the overrides."
            )
    return notes
