"""Optical flow is noise on a blank wall, and along a straight edge. Paint would show that noise as swimming."""

import cv2
import numpy as np

from ..geometry.flow import Flow, Grey

# Coarse to fine: a cell's side in pixels, and the squared gradient, in levels a pixel, that is half believed.
SCALES = ((48, 0.3), (16, 1.5), (4, 6.0))
STRONGEST = 60.0  # squared gradient: one bright edge must not outvote everything near it


def steadied(flow: Flow, grey: Grey) -> Flow:
    """Keeps the flow across the picture's edges, and takes the rest from ever wider surroundings, or else as 0."""
    height, width = grey.shape
    half = cv2.GaussianBlur(cv2.pyrDown(grey.astype(np.float32)), (0, 0), 0.7)
    down, across = np.gradient(half, 2)
    limit = np.sqrt(STRONGEST / (STRONGEST + down**2 + across**2))
    down, across = down * limit, across * limit
    normal = across * flow[::2, ::2, 0] + down * flow[::2, ::2, 1]
    terms = [across * across, across * down, down * down, across * normal, down * normal]
    steady = np.zeros((1, 1, 2), np.float32)
    for cell, doubt in SCALES:
        size = max(width // cell, 1), max(height // cell, 1)
        xx, xy, yy, x, y = (cv2.blur(cv2.resize(term, size, interpolation=cv2.INTER_AREA), (3, 3)) for term in terms)
        prior = cv2.resize(steady, size)
        xx, yy, x, y = xx + doubt, yy + doubt, x + doubt * prior[..., 0], y + doubt * prior[..., 1]
        steady = np.stack([yy * x - xy * y, xx * y - xy * x], -1) / (xx * yy - xy * xy)[..., None]
    return cv2.resize(steady, (width, height))
