from types import SimpleNamespace

import numpy as np
import pytest
import torch
from scipy.spatial.transform import Rotation
from stereopaint.events import ignore
from stereopaint.settings import SolveSettings
from stereopaint.shot.images import write_colour
from stereopaint.solve.stage import solve


@pytest.fixture(scope="session")
def solve_frames(tmp_path_factory):
    """Solves RGB frames, saved as an image sequence."""

    def run(frames, /, **settings):
        folder = tmp_path_factory.mktemp("solve")
        for number, frame in enumerate(frames):
            write_colour(folder / "frames" / f"{number}.png", frame)
        chosen = SolveSettings(depth_model="builtin", **settings)
        return solve(folder / "frames", folder / "shot", chosen, torch.device("cpu"), ignore)

    return run


@pytest.fixture(scope="session")
def compare_paths():
    def compare(estimate, truth):
        """The RMS distance after the best similarity, as a share of the path, and the worst turn error in degrees."""
        a, b = (poses[:, :3, 3] - poses[:, :3, 3].mean(0) for poses in (estimate, truth))
        turns = [Rotation.from_matrix(poses[0, :3, :3].T @ poses[:, :3, :3]) for poses in (estimate, truth)]
        turn = np.degrees((turns[0].inv() * turns[1]).magnitude().max())
        length = np.linalg.norm(np.diff(b, axis=0), axis=1).sum()
        if length < 1e-9:
            return SimpleNamespace(drift=np.abs(a).max(), turn=turn)
        u, s, vt = np.linalg.svd(b.T @ a)
        flip = np.array([1, 1, np.linalg.det(u @ vt)])
        fitted = (s * flip).sum() / (a**2).sum() * a @ (u * flip @ vt).T
        return SimpleNamespace(drift=np.sqrt(((fitted - b) ** 2).sum(1).mean()) / length, turn=turn)

    return compare
