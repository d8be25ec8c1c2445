"""Where the two eyes go. Blender's camera and the backend's renderer both take their stereo from here."""

from dataclasses import dataclass

from .shot.manifest import Take

DISPARITY_BUDGET = 0.02  # of the frame's width, from the nearest surface to the farthest
SHARE_IN_FRONT = 1 / 3  # of the budget: things that stand out of the screen tire the eyes sooner
LEAST_RELIEF = 0.3  # of the nearest surface's inverse depth: a flat wall must not be stretched to fill the budget


@dataclass(frozen=True)
class Rig:
    """Parallel eyes, half the separation to each side of the camera, shifted to meet at the convergence depth."""

    separation: float
    convergence: float


def comfortable_rig(take: Take, focal_in_widths: float, budget: float = DISPARITY_BUDGET) -> Rig:
    relief = max(1 / take.near - 1 / take.far, LEAST_RELIEF / take.near)
    return Rig(budget / (focal_in_widths * relief), 1 / (1 / take.near - SHARE_IN_FRONT * relief))
