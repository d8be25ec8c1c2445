import cv2
import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st
from stereopaint.views.clouds import Camera, as_cloud
from stereopaint.views.sampling import sampled


@given(st.integers(0, 1000), st.integers(1, 20), st.booleans())
def test_samples_are_opencvs_bicubic_ones_on_whole_rows_and_between_them(seed, tiles, on_rows):
    random = np.random.default_rng(seed)
    colour = random.integers(0, 256, (30, 40, 3), np.uint8)
    cloud = as_cloud(Camera(np.ones(4), np.eye(4), 30, 40), colour, np.ones((30, 40), np.float32), torch.device("cpu"))
    x = (random.integers(0, 39 * 32, (tiles, 4)) / 32).astype(np.float32)
    y = (random.integers(0, 29, (tiles, 4)) + (0 if on_rows else 0.25)).astype(np.float32)
    expected = cv2.remap(colour.astype(np.float32), x, y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    found = sampled(cloud, (0, 0), torch.tensor(x), torch.tensor(y))
    assert np.allclose(found.permute(1, 2, 0), expected, atol=0.05)
