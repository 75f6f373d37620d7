"""A build plate as a 3MF package, by the core specification: each mesh once, and an item for each copy."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from xml.sax.saxutils import quoteattr
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import numpy as np

from gust_train.printing.layout import Placement
from gust_train.printing.meshes import Mesh

_XML = '<?xml version="1.0" encoding="UTF-8"?>\n'
_CONTENT_TYPES = (
    '<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">'
    '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
    '<Default Extension="model" ContentType="application/vnd.ms-package.3dmanufacturing-3dmodel+xml"/>'
    "</Types>"
)
_RELATIONSHIPS = (
    '<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">'
    '<Relationship Id="model" Target="/3D/3dmodel.model" '
    'Type="http://schemas.microsoft.com/3dmanufacturing/2013/01/3dmodel"/>'
    "</Relationships>"
)


def write_3mf(objects: Mapping[int, tuple[str, Mesh]], placements: Sequence[Placement], path: Path) -> None:
    """`objects` holds the name and mesh of each design that is placed."""
    with ZipFile(path, "w") as package:
        for name, text in (
            ("[Content_Types].xml", _CONTENT_TYPES),
            ("_rels/.rels", _RELATIONSHIPS),
            ("3D/3dmodel.model", "".join(_model(objects, placements))),
        ):
            # A bare `ZipInfo` has a fixed date, so the same plate gives the same bytes.
            package.writestr(ZipInfo(name), _XML + text, ZIP_DEFLATED, compresslevel=1)


def _model(objects: Mapping[int, tuple[str, Mesh]], placements: Sequence[Placement]) -> Iterator[str]:
    yield '<model unit="millimeter" xmlns="http://schemas.microsoft.com/3dmanufacturing/core/2015/02">\n<resources>\n'
    for design, (name, mesh) in objects.items():
        yield f'<object id="{design + 1}" type="model" name={quoteattr(name)}><mesh><vertices>\n'
        yield _rows('<vertex x="%.9g" y="%.9g" z="%.9g"/>\n', mesh.vertices)
        yield "</vertices><triangles>\n"
        yield _rows('<triangle v1="%d" v2="%d" v3="%d"/>\n', mesh.triangles)
        yield "</triangles></mesh></object>\n"
    yield "</resources>\n<build>\n"
    for place in placements:
        yield (
            f'<item objectid="{place.design + 1}" partnumber="{place.design}/{place.copy}" '
            f'transform="1 0 0 0 1 0 0 0 1 {place.x_mm:.9g} {place.y_mm:.9g} 0"/>\n'
        )
    yield "</build>\n</model>\n"


def _rows(template: str, values: np.ndarray) -> str:
    return template * len(values) % tuple(values.ravel().tolist())
