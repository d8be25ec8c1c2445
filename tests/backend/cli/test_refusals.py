"""What cannot be delivered is refused with its remedy, before any work."""

import pytest
from stereopaint.shot.images import read_colour

IMPOSSIBLE = [
    ("out.mp4", "--codec=prores", "End it in .mov"),
    ("out", "--codec=hevc", "leave out --codec"),
    ("out.mp4", "--transparent", "Write a .mov"),
    ("out.mov", "--transparent --codec=h264", "Only ProRes and PNG"),
    ("out.mov", "--depth", "cannot hold depth"),
    ("out", "--depth --layout=anaglyph", "no z-depth"),
    ("out.mkv", "--layout=vr180", "End it in .mp4"),
    ("out.mp4", "--layout=vr180 --convergence=2", "parallel"),
    ("out.mp4", "--resolution=1080p", "as in 1280 or 1280x720"),
    ("out.mp4", "--resolution=640x0", "from 16 to 8192"),
    ("out.mp4", "--layout=quilt --resolution=4000", "smaller --resolution"),
    ("out_qs99x0a1.mp4", "--layout=quilt", "as in qs8x6a0.75"),
    ("out", "--orbit", "is for a photo"),
]


@pytest.mark.parametrize(("out", "options", "remedy"), IMPOSSIBLE)
def test_an_impossible_output(cli, exact_shot, video_file, painting_file, tmp_path, out, options, remedy):
    for job in ("render", exact_shot.folder), ("run", video_file, painting_file):
        outcome = cli(*job, tmp_path / out, *options.split())
        assert remedy in outcome.error and len(outcome.events) == 1 and not any(tmp_path.iterdir())


def test_options_that_do_not_go_with_the_job(cli, exact_shot, video_file, painting_file, tmp_path):
    shot, out = exact_shot.folder, tmp_path / "out"
    assert "Leave one of them out" in cli("render", shot, out, "--stabilise", "--cameras", tmp_path).error
    assert "--format ply" in cli("export", shot, out, "--fused").error
    assert "one photo" in cli("run", video_file, painting_file, out, "--method=artnv").error
    assert "one photo" in cli("prepare", video_file, painting_file, "--shots-in", out, "--method=artnv").error
    assert not any(tmp_path.iterdir())


def test_a_quilts_aspect_is_not_taken_for_a_suffix(cli, exact_shot, tmp_path):
    out, options = tmp_path / "portrait_qs2x2a0.75", ("--layout=quilt", "--frames=3", "--resolution=48")
    assert cli("render", exact_shot.folder, out, *options).status == 0
    assert read_colour(out / "000003.png").shape == (128, 96, 3)
    assert "ends in .gif" in cli("render", exact_shot.folder, f"{out}.gif", *options).error
