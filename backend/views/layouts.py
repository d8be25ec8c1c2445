"""Which views make up a frame, and how they are packed into it."""

from dataclasses import dataclass

import cv2
import numpy as np

from ..delivery.formats import LARGEST_H264, Quilt, check_frame_size
from ..delivery.planes import Picture
from ..footage.colour import BT709, encoded, linear_table
from ..shot.cameras import Cameras
from ..stereo import Rig
from .clouds import Camera
from .paths import framed

# Eric Dubois's least-squares fit for an LCD behind red-cyan glasses: linear RGB from the left eye's and the right's.
ANAGLYPH_FROM_LEFT = np.array([[0.437, 0.449, 0.164], [-0.062, -0.062, -0.024], [-0.048, -0.050, -0.017]])
ANAGLYPH_FROM_RIGHT = np.array([[-0.011, -0.032, -0.007], [0.377, 0.761, 0.009], [-0.026, -0.093, 1.234]])
VIEW_CONE = np.radians(35)
PAIRS_IN_CONE = 6  # at arm's length, a viewer's two eyes span a sixth of it


class Layout:
    """Both eyes in full, side by side."""

    def sized(self, cameras: Cameras, width: int, height: int) -> Cameras:
        """As each view is drawn. A side of 0 is not given."""
        return framed(cameras, width, height)

    def eyes(self, camera: Camera, rig: Rig) -> list[Camera]:
        """From left to right."""
        return [camera.eye(side * rig.separation / 2, rig.convergence) for side in (-1, 1)]

    def packed(self, views: list[np.ndarray], eyes: list[Camera]) -> np.ndarray:
        """One frame, from the views' pictures or from their depths."""
        return np.hstack(views)


class TopBottom(Layout):
    def packed(self, views: list[np.ndarray], eyes: list[Camera]) -> np.ndarray:
        return np.vstack(views)


class HalfSideBySide(Layout):
    def sized(self, cameras: Cameras, width: int, height: int) -> Cameras:
        full = framed(cameras, width, height)
        return full.resized((full.width + 1) // 2, full.height)


class Anaglyph(Layout):
    def packed(self, views: list[np.ndarray], eyes: list[Camera]) -> Picture:
        (left, right), linear = views, linear_table(BT709)[::257].copy()
        light = cv2.transform(cv2.LUT(left[..., :3], linear), ANAGLYPH_FROM_LEFT)
        light += cv2.transform(cv2.LUT(right[..., :3], linear), ANAGLYPH_FROM_RIGHT)
        return np.dstack([encoded(light), np.maximum(left[..., 3:], right[..., 3:])])


@dataclass(frozen=True)
class LookingGlass(Layout):
    """The leftmost view is the bottom-left tile, and the views go on to the right and then up."""

    quilt: Quilt

    def sized(self, cameras: Cameras, width: int, height: int) -> Cameras:
        quilt = self.quilt
        aspect = quilt.aspect or (width / height if height else cameras.width / cameras.height)
        filmed = min(cameras.width, cameras.height * aspect)
        width = width or int(min(filmed, LARGEST_H264 / quilt.columns, LARGEST_H264 / quilt.rows * aspect))
        height = height or int(width / aspect + 1e-6)
        check_frame_size(width * quilt.columns, height * quilt.rows)
        # Even tiles make an even frame. A tile of another shape than its view is stretched back by the display.
        tile = (max(side - side % 2, 2) for side in (width, height))
        return framed(cameras, width, max(round(width / aspect), 1)).resized(*tile)

    def eyes(self, camera: Camera, rig: Rig) -> list[Camera]:
        reach = min(PAIRS_IN_CONE * rig.separation / 2, rig.convergence * np.tan(VIEW_CONE / 2))
        offsets = np.linspace(-reach, reach, self.quilt.columns * self.quilt.rows)
        return [camera.eye(offset, rig.convergence) for offset in offsets.tolist()]

    def packed(self, views: list[np.ndarray], eyes: list[Camera]) -> np.ndarray:
        columns = self.quilt.columns
        return np.vstack([np.hstack(views[at : at + columns]) for at in range(0, len(views), columns)][::-1])
