"""The sizes at which a keyframe is painted, coarse to fine, and what the controls do to them."""

from dataclasses import dataclass

from ..settings import LookSettings
from .pictures import Shape, with_area
from .vgg import CELL

STROKE_AREA = 640 * 480  # a painting of this many pixels has strokes of the size that VGG's cells see
LARGEST_AREA = 4 * STROKE_AREA  # bounds time and memory on any footage
MOST_OVERSAMPLING = 1.5  # times a small frame's pixels: any more detail would be lost in scaling down
WORTH_A_PASS = 1.8  # times the pixels of the pass before


@dataclass(frozen=True)
class Pass:
    shape: Shape
    painting_area: float
    steps: int


@dataclass(frozen=True)
class Plan:
    coarse: list[Pass]  # lay out the larger shapes
    strokes: Pass
    fine: list[Pass]  # add detail for frames that are larger than the strokes' pass

    @property
    def passes(self) -> list[Pass]:
        return [*self.coarse, self.strokes, *self.fine]

    @property
    def canvas(self) -> Shape:
        return self.passes[-1].shape


def plan_passes(frame: Shape, painting: Shape, settings: LookSettings) -> Plan:
    """The painting keeps one size relative to the frame throughout, so stroke size does not depend on resolution."""
    enlarged, final = settings.stroke_size**2, settings.quality == "final"

    def at(area: float, steps: int) -> Pass:
        return Pass(with_area(frame, area, CELL), area * enlarged, steps)

    frame_area = frame[0] * frame[1]
    most = MOST_OVERSAMPLING * frame_area
    area = min(most, min(most, STROKE_AREA) / enlarged)
    coarse = [at(area / 16, round(24 * settings.abstraction)), at(area / 4, 15 if final else 9)]
    # Far beyond the painting's own resolution there is no more detail to match.
    finest = min(frame_area, LARGEST_AREA, 2 * painting[0] * painting[1] / enlarged)
    fine = [at(finest, 3)] if final and finest > WORTH_A_PASS * area else []
    return Plan([each for each in coarse if each.steps], at(area, 9 if final else 3), fine)
