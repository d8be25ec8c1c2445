"""`serve`, as the render engine calls it."""

import io
from dataclasses import replace

import numpy as np
import pytest
from stereopaint.request import Request
from stereopaint.shot.images import read_colour, read_depth


@pytest.fixture
def filmed(exact_shot, tmp_path):
    def request(position):
        cameras, out = exact_shot.cameras.subset([position]), str(tmp_path / f"{position}.npz")
        poses = cameras.intrinsics.tolist(), cameras.world_from_camera.tolist()
        return Request(str(exact_shot.folder), "source", position, cameras.width, cameras.height, *poses, False, out)

    return request


@pytest.fixture
def serve(cli, monkeypatch):
    def run(*lines):
        monkeypatch.setattr("sys.stdin", io.StringIO("".join(f"{line}\n" for line in lines)))
        return cli("serve")

    return run


def test_each_line_is_answered_in_turn_until_the_input_ends(serve, filmed, exact_shot):
    requests = [filmed(9), filmed(2)]
    outcome = serve(*(request.to_line() for request in requests))
    assert outcome.status == 0 and outcome.texts("output") == [request.out for request in requests]
    for request in requests:
        with np.load(request.out) as arrays:
            assert np.array_equal(arrays["colour"], [read_colour(exact_shot.colour_file(request.position))])
            assert np.array_equal(arrays["depth"], [read_depth(exact_shot.depth_file(request.position))])
            assert arrays["seen"].min() == 255


def test_a_bad_request_gets_one_line_and_replaces_nothing(serve, filmed, tmp_path):
    assert "not a request" in serve("frame 3, please").error
    assert "no position 16" in serve(replace(filmed(0), position=16).to_line()).error
    (tmp_path / "0.npz").write_text("the user's")
    assert "0.npz" in serve(filmed(0).to_line()).error
    assert (tmp_path / "0.npz").read_text() == "the user's"
