"""Painting one keyframe, around the paint that is already on it."""

from typing import NamedTuple

import torch
import torch.nn.functional as F

from ..descent import Adam
from ..settings import LookSettings
from .forms import flatness, quilted_forms
from .matching import Candidates, Matching
from .passes import Pass, plan_passes
from .pictures import Layer, Picture, Shape, blurred, resized, shape_of, with_area
from .vgg import CELL, Vgg
from .windows import windows

CONTENT, KEPT_COLOURS = 4.0, 40.0  # weights of the error in colour over CONTENT_POOL pixels
CONTENT_POOL = 8
OUTLINES, STRONG_OUTLINE = 0.06, 0.06  # the most contrast that an outline gains, and the contrast that earns it
CONSISTENCY = 20.0
WIPED = 0.15  # of worn paint before it is retouched, so that old outlines fade
GAMUT = 10.0
RATES, COARSE_RATES = (0.011, 0.002), (0.017, 0.004)  # high rates make bold shapes, but grain at full size
BETAS = (0.7, 0.95)
PYRAMID_LEVELS = 4


class Underlay(NamedTuple):
    """The paint that the scene already has, seen from a keyframe."""

    paint: Picture
    kept: Layer  # 1 where there is any
    hold: Layer  # 1 where it must not change, and less where it is worn or meets new surface


class Brush:
    def __init__(self, vgg: Vgg, painting: Picture, frame: Shape, settings: LookSettings) -> None:
        self.vgg, self.abstraction = vgg, settings.abstraction
        self.plan = plan_passes(frame, shape_of(painting), settings)
        self.content = (KEPT_COLOURS if settings.keep_colours else CONTENT) * 0.1**settings.abstraction
        scaled = {
            each: resized(painting, with_area(shape_of(painting), each.painting_area, CELL)).clamp(0, 1)
            for each in self.plan.passes
        }
        random = torch.Generator().manual_seed(settings.seed)
        self.painting = scaled[self.plan.strokes]
        self.candidates = {each: Candidates(vgg, picture, random) for each, picture in scaled.items()}

    def paint(self, guide: Picture, under: Underlay, random: torch.Generator) -> Picture:
        """`guide` is the frame in the colours that it should have. All pictures are of the canvas's shape."""
        blank = self.underpainting(guide, under, random)
        start = blank.lerp(under.paint, under.kept * (1 - WIPED * (1 - under.hold)))
        change = torch.zeros_like(start)
        for each in self.plan.passes:
            hold = resized(under.hold, each.shape, "bilinear")
            anchor = resized(start, each.shape)
            change = self.optimised(anchor + (1 - hold) * resized(change, each.shape), anchor, hold, each) - anchor
        return (start + change).clamp(0, 1)

    def underpainting(self, guide: Picture, under: Underlay, random: torch.Generator) -> Picture:
        shape = self.plan.strokes.shape
        pixel = guide.shape[-1] / shape[1]
        guide = guide.lerp(blurred(guide, 6 * pixel), self.abstraction)
        small, paint, kept = (resized(planes, shape, "bilinear") for planes in (guide, under.paint, under.kept))
        room = flatness(small).clamp(min=0.6 * self.abstraction) * (1 - kept)
        forms = quilted_forms(small.lerp(paint, kept), room, self.painting, random)
        # Strokes mask faint outlines, so these are strengthened first.
        outlines = blurred(guide, 3 * pixel) - blurred(guide, 24 * pixel)
        return (guide + OUTLINES * (outlines / STRONG_OUTLINE).tanh() + resized(forms, shape_of(guide))).clamp(0, 1)

    def optimised(self, first: Picture, anchor: Picture, hold: Layer, each: Pass) -> Picture:
        """Adam on a pyramid of residuals. `hold` weights the consistency loss of ArtNV (Tseng et al. 2022)."""
        free = 1 - hold
        areas = windows(free)
        if not areas:
            return first
        style = Matching(self.vgg, self.candidates[each], first, areas)
        shapes = [[max(n >> level, 1) for n in each.shape] for level in range(PYRAMID_LEVELS)]
        pyramid = [first.new_zeros(3, *shape, requires_grad=True) for shape in shapes]
        adam = Adam(pyramid, BETAS, eps=1e-10)
        for rate in torch.linspace(*(COARSE_RATES if each in self.plan.coarse else RATES), each.steps).tolist():
            picture = first + free * collapsed(pyramid)
            error = picture - anchor
            loss = (
                style.loss(picture)
                + self.content * F.avg_pool2d(error, CONTENT_POOL, ceil_mode=True).square().mean()
                + CONSISTENCY * (hold * error.square()).mean()
                + GAMUT * (picture - picture.clamp(0, 1)).square().mean()
            )
            adam.step(loss, rate)
        return first + free * collapsed(pyramid).detach()


def collapsed(pyramid: list[Picture]) -> Picture:
    finest, *coarser = pyramid
    return finest + resized(collapsed(coarser), shape_of(finest), "bilinear") if coarser else finest
