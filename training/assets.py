"""Prepares textures and meshes for the scenes, from unpacked Debian packages and from patterns.py."""

import argparse
import io
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image

from .patterns import PATTERNS

PATTERNS_A_KIND = 60
PHOTO_ARCHIVES = ("categorization", "erase", "explore_farm_animals", "explore_monuments", "explore_world_animals")
LARGEST_MODEL_BYTES = {"person": 8e6, "animal": 8e6, "vehicle": 5e6, "furniture": 2e6}
ANIMALS = {"Bulldog", "Cat", "Chicken", "Dog", "Horse", "Rabbit", "Siamese cat"}


def photographs(packages: Path) -> Iterator[Image.Image]:
    for name in PHOTO_ARCHIVES:
        archive = (packages / f"usr/share/gcompris-qt/rcc/{name}.rcc").read_bytes()
        for match in re.finditer(rb"RIFF(....)WEBP", archive, re.DOTALL):
            image = Image.open(io.BytesIO(archive[match.start() :][: 8 + int.from_bytes(match[1], "little")]))
            if image.mode == "RGB" and min(image.size) >= 150:
                yield image


def catalogue(library: zipfile.ZipFile) -> list[dict[str, str]]:
    entries = defaultdict(dict)
    text = library.read("PluginFurnitureCatalog.properties").decode("latin1")
    for key, number, value in re.findall(r"^(\w+)#(\d+)=(.*?)\r?$", text, re.MULTILINE):
        entries[number][key] = value
    return list(entries.values())


def model_kind(entry: dict[str, str]) -> str:
    if entry["category"] == "Characters":
        return "animal" if entry["name"] in ANIMALS else "person"
    return "vehicle" if entry["category"] == "Vehicles" else "furniture"


def read_obj(text: str) -> dict[str, np.ndarray]:
    """Vertices are split where their normals differ, so that smooth shading keeps the creases."""
    points, corners, names, triangles, groups, group = [], {}, {"": 0}, [], [], 0
    for word, *rest in filter(None, map(str.split, text.splitlines())):
        if word == "v":
            points.append(rest[:3])
        elif word == "usemtl":
            group = names.setdefault(" ".join(rest), len(names))
        elif word == "f":
            face = [corners.setdefault(tuple(corner.split("/")[::2]), len(corners)) for corner in rest]
            triangles += [(face[0], face[i - 1], face[i]) for i in range(2, len(face))]
            groups += [group] * (len(face) - 2)
    vertices = np.array(points, np.float32)[[int(corner[0]) - 1 for corner in corners]]
    return {
        "vertices": vertices,
        "triangles": np.array(triangles, np.int32),
        "groups": np.array(groups, np.int32),
        "names": np.array([*names]),
    }


def standing(vertices: np.ndarray, entry: dict[str, str]) -> np.ndarray:
    """In metres, with z up, the front towards -y and the origin under the middle."""
    turn = np.array(entry.get("modelRotation", "1 0 0 0 1 0 0 0 1").split(), float).reshape(3, 3)
    vertices = (vertices @ turn.T)[:, [0, 2, 1]] * [1, -1, 1]
    unit = (vertices - vertices.min(0)) / np.maximum(np.ptp(vertices, axis=0), 1e-9) - [0.5, 0.5, 0]
    return (unit * [float(entry[side]) / 100 for side in ("width", "depth", "height")]).astype(np.float32)


def prepare_models(packages: Path, out: Path) -> None:
    for path in sorted(packages.glob("usr/share/sweethome3d/furniture/*.sh3f")):
        with zipfile.ZipFile(path) as library:
            for number, entry in enumerate(catalogue(library)):
                kind, member = model_kind(entry), entry["model"].lstrip("/")
                if not member.endswith(".obj") or library.getinfo(member).file_size > LARGEST_MODEL_BYTES[kind]:
                    continue
                model = read_obj(library.read(member).decode("latin1"))
                model["vertices"] = standing(model["vertices"], entry)
                if kind == "furniture":
                    size = np.ptp(model["vertices"], axis=0)
                    kind = "trinket" if size.max() < 0.55 else "furniture" if size.max() < 3 else "structure"
                np.savez(out / f"{kind}-{path.stem}-{number:03}.npz", allow_pickle=False, **model)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("packages", type=Path, help="the folder that the packages were unpacked into")
    parser.add_argument("out", type=Path)
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(0)
    for kind, make in PATTERNS.items():
        for number in range(PATTERNS_A_KIND):
            Image.fromarray(np.uint8(make(rng).clip(0, 1) * 255)).save(arguments.out / f"{kind}-{number:03}.tga")
    for number, image in enumerate(photographs(arguments.packages)):
        square = image.resize((384, 384))
        square.save(arguments.out / f"photo-{number:03}.tga")
        detail = np.pad(np.asarray(square)[170:362, 96:288], [(0, 192), (0, 192), (0, 0)], "symmetric")  # below the sky
        Image.fromarray(detail).save(arguments.out / f"detail-{number:03}.tga")
    prepare_models(arguments.packages, arguments.out)


if __name__ == "__main__":
    main()
