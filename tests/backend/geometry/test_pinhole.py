import cv2
import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st
from stereopaint.geometry.flow import consistent, optical_flow, pulled
from stereopaint.geometry.pinhole import intrinsic_matrix, pixel_grid, reproject, sample, unproject


@given(st.integers(0, 999))
def test_reprojection_agrees_with_opencv(seed):
    random = np.random.default_rng(seed)
    depth = torch.tensor(random.uniform(2, 9, (5, 7)), dtype=torch.float32)
    source, target = torch.tensor(random.uniform([8, 8, 2, 1], [20, 20, 4, 3], (2, 4)), dtype=torch.float32)
    turn, move, transform = random.normal(0, 0.1, 3), random.normal(0, 0.2, 3), np.eye(4)
    transform[:3, :3], transform[:3, 3] = cv2.Rodrigues(turn)[0], move
    points = unproject(depth, source).reshape(-1, 3).double().numpy()
    expected, _ = cv2.projectPoints(points, turn, move, intrinsic_matrix(target).double().numpy(), None)
    pixels, landed = reproject(depth, source, target, torch.from_numpy(transform).float())
    np.testing.assert_allclose(pixels.reshape(-1, 2), expected.reshape(-1, 2), atol=1e-3)
    np.testing.assert_allclose(landed.flatten(), points @ transform[2, :3] + move[2], atol=1e-4)


def test_pixel_centres_are_whole_numbers():
    image = torch.rand(1, 3, 5, 7, generator=torch.Generator().manual_seed(0))
    torch.testing.assert_close(sample(image, pixel_grid(5, 7, image.device)[None]), image)


def test_flow_finds_a_shift_and_pulls_it_back(exact_shot):
    source = cv2.imread(str(exact_shot.colour_file(0)), cv2.IMREAD_GRAYSCALE)
    target = np.roll(source, (2, -3), (0, 1))
    forward, backward, inner = optical_flow(source, target), optical_flow(target, source), np.s_[16:-16, 16:-16]
    np.testing.assert_allclose(np.median(forward[inner], axis=(0, 1)), [-3, 2], atol=0.1)
    assert cv2.PSNR(pulled(target, forward)[inner], source[inner]) > 35
    assert consistent(forward, backward)[inner].all()
    assert not consistent(forward, forward)[inner].any()
