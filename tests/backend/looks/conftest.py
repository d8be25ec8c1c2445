import shutil

import pytest
import torch
from stereopaint.demo.paths import handheld_path
from stereopaint.events import ignore
from stereopaint.looks.stage import stylize
from stereopaint.settings import LookSettings
from stereopaint.shot.folder import open_shot
from stereopaint.shot.images import read_colour


@pytest.fixture(scope="session")
def paint(painting_file):
    """`paint(shot, **settings)` stylizes the shot and returns the look's frames."""

    def run(shot, painting=painting_file, tell=ignore, **settings):
        look = stylize(shot, painting, LookSettings(**settings), torch.device("cpu"), tell)
        return [read_colour(shot.colour_file(position, look)) for position in range(len(shot.cameras))]

    return run


@pytest.fixture(scope="session")
def original_photo(make_shot, scene):
    return make_shot(scene, handheld_path(1, 96, 72), "photo")


@pytest.fixture
def photo(original_photo, tmp_path):
    return open_shot(shutil.copytree(original_photo.folder, tmp_path / "photo.shot"))
