"""Dense optical flow, by OpenCV's DIS."""

import cv2
import numpy as np
from jaxtyping import Bool, Float, UInt8

Grey = UInt8[np.ndarray, "height width"]
Flow = Float[np.ndarray, "height width 2"]  # x and y, in pixels


def optical_flow(source: Grey, target: Grey, finest_scale: int = 1, smoothing: int = 5, quick: bool = False) -> Flow:
    """The step from each pixel of the source to its match. Each `finest_scale` halves the detail."""
    matcher = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST if quick else cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    matcher.setFinestScale(finest_scale)
    matcher.setVariationalRefinementIterations(smoothing)
    return matcher.calc(source, target, None)  # pyright: ignore[reportCallIssue, reportArgumentType]


def pulled(image: np.ndarray, flow: Flow, interpolation: int = cv2.INTER_LINEAR) -> np.ndarray:
    """The image's value at the end of each step."""
    return cv2.remap(image, flow, None, interpolation | cv2.WARP_RELATIVE_MAP, borderMode=cv2.BORDER_REPLICATE)  # pyright: ignore[reportCallIssue, reportArgumentType]


def consistent(forward: Flow, backward: Flow, tolerance: float = 1.0) -> Bool[np.ndarray, "height width"]:
    """Where going there and back ends within the tolerance, in pixels, of the start."""
    miss = forward + pulled(backward, forward)
    return miss[..., 0] ** 2 + miss[..., 1] ** 2 < tolerance**2
