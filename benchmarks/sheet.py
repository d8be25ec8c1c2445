"""A contact sheet to judge by eye: every painting, on one frame of each of three clips.

    python -m benchmarks.sheet DATA WORK [--quality draft] [--only WORD]

Writes WORK/sheet-N.png, with a row for each painting, and each preview at its full size beside them.
"""

import argparse
from pathlib import Path

import cv2
import numpy as np

from backend.device import choose_device
from backend.events import ignore
from backend.footage.pictures import read_picture
from backend.looks.preview import preview
from backend.settings import LookSettings
from backend.shot.images import Colour, write_colour

CLIPS = ["tracked/hololens/video.mp4", "wild/portrait-cat.mp4", "wild/walk-backwards-person.m4v"]
HEIGHT, ROWS = 300, 4


def thumbnail(path: Path, width: int = 0) -> Colour:
    colour = read_picture(path)
    size = width or round(HEIGHT * colour.shape[1] / colour.shape[0]), HEIGHT
    return cv2.resize(colour, size, interpolation=cv2.INTER_AREA)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--quality", default="final")
    parser.add_argument("--only", nargs="*", default=[""], help="the paintings that have one of these in their names")
    options = parser.parse_args()
    settings, device, rows = LookSettings(quality=options.quality), choose_device(), []
    for painting in sorted((options.data / "styles").iterdir()):
        if any(word in painting.stem for word in options.only):
            previews = [options.work / f"{painting.stem}-{column}.png" for column in range(len(CLIPS))]
            for clip, out in zip(CLIPS, previews, strict=True):
                preview(options.data / clip, painting, out, None, settings, device, ignore)
            rows.append(np.hstack([thumbnail(painting, HEIGHT), *map(thumbnail, previews)]))
    for page, start in enumerate(range(0, len(rows), ROWS), 1):
        write_colour(options.work / f"sheet-{page}.png", np.vstack(rows[start : start + ROWS]))


if __name__ == "__main__":
    main()
