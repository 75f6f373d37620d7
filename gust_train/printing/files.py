"""The files of a print order."""

from pathlib import Path

from gust_train.geometry.files import write_cellset
from gust_train.geometry.files.folders import OUTPUT_DESIGNS
from gust_train.outputs import csv_writer
from gust_train.printing.drawings import write_dxf, write_svg
from gust_train.printing.meshes import write_stl
from gust_train.printing.order import PrintOrder
from gust_train.printing.three_mf import write_3mf
from gust_train.progress import Progress


def write_files(order: PrintOrder, folder: Path, progress: Progress) -> None:
    write_cellset(order.designs, folder / OUTPUT_DESIGNS)
    objects = []
    for design, part in enumerate(order.parts):
        mesh = order.mesh(design)
        objects.append((f"{design} {part.name}", mesh))
        write_stl(mesh, folder / f"{part.stem}.stl")
        write_svg(part.outline, order.block.side_mm, part.name, folder / f"{part.stem}.svg")
        write_dxf(part.outline, folder / f"{part.stem}.dxf")
        progress("Writing blocks", design + 1, len(order.parts))
    with csv_writer(folder / "blocks.csv", ("design", "name", "copy", "plate", "x_mm", "y_mm", "file")) as table:
        rows = []
        for number, placements in enumerate(order.plates, 1):
            placed = {place.design: objects[place.design] for place in placements}
            write_3mf(placed, placements, folder / f"plate-{number}.3mf")
            progress("Writing plates", number, len(order.plates))
            for place in placements:
                part = order.parts[place.design]
                rows.append((place.design, part.name, place.copy, number, place.x_mm, place.y_mm, f"{part.stem}.stl"))
        table.writerows(sorted(rows))
