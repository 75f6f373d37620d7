"""The outcome of a batch of photos, and what its user should be told."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from gust_train.geometry.cellset import CellSet
from gust_train.imaging.repeats import Repeatability
from gust_train.imaging.settings import MAX_RESOLUTION, Settings
from gust_train.imaging.sighting import OUTER, Reading, Sighting, Survey
from gust_train.wording import quantity

_REMEDIES = {
    "side wall": "move the camera further away and straight above the block, or raise --max-wall",
    "blur": "focus on the block's top and fill more of the picture, or raise --max-blur",
    "glare": "shade the block from lamps and windows",
    "grey hole": "sand or clean the block until its holes are open",
}


@dataclass(frozen=True)
class Segmentation:
    cells: CellSet
    """With those that were added to."""
    designs: CellSet
    """Those that were looked for. A reading's `design` counts among these."""
    photos: list[Survey]
    settings: Settings
    repeats: list[Repeatability]

    def counted(self) -> Iterator[tuple[Survey, Sighting, Reading]]:
        return counted(self.photos)

    @property
    def repeatability(self) -> Repeatability | None:
        """The mean over blocks that were photographed twice."""
        return Repeatability(*np.mean(self.repeats, axis=0).tolist()) if self.repeats else None

    @property
    def left_out(self) -> Counter[str]:
        """Cells by the kind of their reason, apart from the outer ones."""
        reasons = (reason for _, _, reading in self.counted() for reason in reading.reasons.flat)
        return Counter(reason.split(":")[0] for reason in reasons if reason not in ("", OUTER))

    @property
    def problems(self) -> list[str]:
        """About single photos and blocks."""
        lines = []
        for survey in self.photos:
            lines += [f"{survey.name}: {survey.problem}"] if survey.problem else []
            for sighting in survey.sightings:
                lines += [f"{survey.title(sighting)}: {line}" for line in (sighting.problem, *sighting.notes) if line]
        return lines

    @property
    def advice(self) -> list[str]:
        """About the whole batch."""
        lines = [
            f"{quantity(count, 'cell')} left out for {kind}: {_REMEDIES[kind]}."
            for kind, count in self.left_out.most_common()
            if kind in _REMEDIES
        ]
        readings = [reading for _, _, reading in self.counted() if reading.kept.any()]
        if unchecked := sum(reading.walls is None for reading in readings):
            lines.append(
                f"Side walls were not checked in {quantity(unchecked, 'block')}: none stands out in the picture, and a "
                "check takes the focal length in the photo's EXIF data, --cell-mm and --thickness-mm."
            )
        if readings:
            resolution = self.settings.resolution
            error = resolution * float(np.median([reading.error for reading in readings]))
            pixels = float(np.median([reading.cell_pixels for reading in readings]))
            if error < 1 and 2 * resolution <= MAX_RESOLUTION:
                closer = f", with photos of more than these {pixels:.0f} pixels a cell" * (pixels < 2 * resolution)
                lines.append(
                    f"The printer's errors are under a pixel ({error:.2f}, root mean square), so these cells hide "
                    f"much of them. Use --resolution {2 * resolution}{closer}."
                )
            if pixels < 0.95 * resolution:
                lines.append(f"The photos have only {pixels:.0f} pixels a cell. Fill more of the picture with a block.")
        return lines

    def summary(self) -> str:
        kept = [(survey.name, reading) for survey, _, reading in self.counted() if reading.kept.any()]
        cells, designs = sum(int(each.kept.sum()) for _, each in kept), len({each.design for _, each in kept})
        text = f"{quantity(cells, 'cell')} of {quantity(designs, 'design')}, from {quantity(len(kept), 'block')}"
        return f"{text} in {len({name for name, _ in kept}):,} of {quantity(len(self.photos), 'photo')}"

    def repeatability_text(self) -> str | None:
        if (found := self.repeatability) is None:
            return None
        return (
            f"The camera's repeatability, from {quantity(len(self.repeats), 'second photo')} of a block: overlap "
            f"{found.overlap:.3f}, edges within {found.edge_pixels:.2f} pixels, volume fraction within "
            f"{found.volume_fraction:.4f}."
        )


def counted(surveys: list[Survey]) -> Iterator[tuple[Survey, Sighting, Reading]]:
    """The blocks that were read, each once."""
    for survey in surveys:
        for sighting in survey.sightings:
            if sighting.reading and not sighting.problem:
                yield survey, sighting, sighting.reading
