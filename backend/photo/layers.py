"""A photo's two layers side by side: which pixels of the hidden one need colour, and which may give it."""

from dataclasses import dataclass

import cv2
import numpy as np
import torch
from jaxtyping import Int

from ..looks.pictures import Shape
from ..solve.depth.edges import extremes
from .continuing import LEAST_STEP, MARGIN, Disparity, pooled, working_shape

UNUSABLE = 1e3  # a disparity that matches no surface
CLEANED_STEP = 0.1  # a deeper step opens far enough to leave its rim behind as a ghost, so that is filled too
TOLERANCE = 0.3  # of the step from the hidden layer up to the photo: what is nearer than this is foreground


@dataclass(frozen=True)
class Layers:
    front: Disparity  # UNUSABLE on the far side of edges, where colours are mixed
    behind: Disparity
    step: Disparity  # from the hidden layer up to what hides it or blurs into it, and 0 where nothing does

    @property
    def hole(self) -> np.ndarray:
        return self.step > 0

    def shrunk(self, shape: Shape) -> "Layers":
        return Layers(pooled(self.front, shape), -pooled(-self.behind, shape), pooled(self.step, shape))

    def nearest_sources(self) -> Int[np.ndarray, "height width"]:
        """Flat indices of the nearest usable pixel at the hidden depth. Outside the hole, each pixel has its own."""
        sources = np.arange(self.front.size).reshape(self.front.shape)
        bands = np.floor(np.log1p(self.behind) / LEAST_STEP)
        front, hole = np.log1p(self.front) / LEAST_STEP, self.hole
        for band in np.unique(bands[hole]):
            usable = (front > band - 0.5) & (front < band + 1.25)
            if usable.any():
                labels = cv2.distanceTransformWithLabels(
                    (~usable).view(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
                )[1]
                wanted = hole & (bands == band)
                sources[wanted] = np.flatnonzero(usable)[labels[wanted] - 1]
        return sources

    def planes(self, device: torch.device) -> list[torch.Tensor]:
        """`front`, `behind`, how far a surface may be from `behind` and still count as it, and `hole`."""
        tolerance = np.maximum(TOLERANCE * self.step, LEAST_STEP)
        return [torch.from_numpy(plane).to(device) for plane in (self.front, self.behind, tolerance, self.hole)]


def layers_of(front: Disparity, behind: Disparity) -> Layers:
    margin = round(MARGIN * front.shape[1] / working_shape(front.shape)[1])
    far, near = extremes(front, margin)
    # On a slope, the range is as great on one side of a pixel as on the other.
    rim = near - front > np.maximum(LEAST_STEP, 2 * (front - far))
    step = np.where(rim & (near - front > CLEANED_STEP) | (behind < front), near - behind, 0)
    return Layers(np.where(rim, np.float32(UNUSABLE), front), behind, step)
