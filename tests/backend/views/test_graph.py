from dataclasses import replace

import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st
from stereopaint.demo.paths import cameras_at, handheld_path, look_at
from stereopaint.shot.manifest import Take
from stereopaint.views.choice import leading
from stereopaint.views.graph import LONGEST_GAP, MOST_STOPS, build_graph, choose_stops


def stops(cameras):
    return choose_stops(cameras, range(len(cameras)), Take(0, len(cameras), "travel", 2, 10))


def test_stops_follow_time_and_motion_and_are_never_too_many():
    tripod = cameras_at([look_at()] * 50, 64, 48)
    assert np.diff(stops(tripod)).max() == LONGEST_GAP
    assert len(stops(replace(tripod, numbers=10 * tripod.numbers))) == 50
    assert len(stops(handheld_path(20, 64, 48, travel=8))) == 20
    endless = stops(cameras_at([look_at()] * 20_000, 64, 48))
    assert len(endless) <= MOST_STOPS + 2 and (endless[0], endless[-1]) == (0, 19_999)


def test_a_place_that_is_filmed_again_needs_no_more_keyframes(make_shot, scene):
    turns = np.radians(np.linspace(-60, 60, 10))
    sweep = [look_at((0, -4, 1.5), (np.sin(turn), np.cos(turn) - 4, 1.4)) for turn in turns]
    shot = make_shot(scene, cameras_at(sweep + sweep[::-1] + sweep, 64, 48), "pan")
    once, thrice = build_graph(shot, range(10)), build_graph(shot, range(30))
    assert 3 <= len(once.keyframes) == len(thrice.keyframes) <= 6
    assert thrice.shared.sum(0).min() > 0.95


@given(st.lists(st.floats(0.01, 10), min_size=1, max_size=12), st.integers(1, 5), st.integers(0, 11))
def test_presence_changes_little_when_a_score_does(scores, most, changed):
    before = torch.tensor(scores)
    after = before.clone()
    after[changed % len(scores)] *= 1.002
    assert (leading(before, most, 0.1) > 0).sum() <= most
    assert (leading(after, most, 0.1) - leading(before, most, 0.1)).abs().max() < 0.05
