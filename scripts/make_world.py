"""Derive the reports' coastlines and borders from Natural Earth (public domain, 1:50m).

npm pack world-atlas@2.0.2
python scripts/make_world.py world-atlas-2.0.2.tgz
"""

import gzip
import json
import sys
import tarfile
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

TARGET = Path(__file__).parents[1] / "src/skyrelay/report/static/world.json.gz"
STEPS_PER_DEGREE = 100

Line = NDArray[np.float64]


def rings_of(geometries: list[dict[str, Any]]) -> list[list[int]]:
    """Each ring is a list of arc numbers; TopoJSON writes an arc walked backwards as ~number."""
    shapes = [each["arcs"] if each["type"] != "Polygon" else [each["arcs"]] for each in geometries]
    return [ring for polygons in shapes for polygon in polygons for ring in polygon]


def flatten(ring: Line) -> Line:
    """A ring on the sphere as one on a plane: Antarctica's has to be closed through the pole."""
    ring = np.column_stack([np.unwrap(ring[:, 0], period=360), ring[:, 1]])
    if abs(ring[-1, 0] - ring[0, 0]) < 180:
        return ring
    return np.vstack([ring, [ring[-1, 0], -90], [ring[0, 0], -90]])


def pack(line: Line) -> list[int]:
    """Longitude and latitude in turn, each as a step from the one before."""
    steps = np.diff(np.round(line * STEPS_PER_DEGREE), axis=0, prepend=0)
    return steps.astype(int).ravel().tolist()


def main(atlas: Path) -> None:
    with tarfile.open(atlas) as archive:
        topology = json.load(archive.extractfile("package/countries-50m.json"))
    scale, shift = topology["transform"]["scale"], topology["transform"]["translate"]
    arcs = [np.cumsum(arc, axis=0) * scale + shift for arc in topology["arcs"]]
    land, countries = (
        rings_of(topology["objects"][name]["geometries"]) for name in ("land", "countries")
    )
    coasts = [np.vstack([arcs[n] if n >= 0 else arcs[~n][::-1] for n in ring]) for ring in land]
    uses = Counter(max(number, ~number) for ring in countries for number in ring)
    world = {
        "stepsPerDegree": STEPS_PER_DEGREE,
        "land": [pack(flatten(coast)) for coast in coasts],
        "borders": [pack(arcs[number]) for number, count in uses.items() if count > 1],
    }
    TARGET.write_bytes(gzip.compress(json.dumps(world, separators=(",", ":")).encode(), mtime=0))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
