import json
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st
from stereopaint.errors import UserError
from stereopaint.shot.folder import LOOK_FILE, as_look_name, open_shot
from stereopaint.shot.making import already_made
from stereopaint.shot.manifest import Look, Manifest, Take, read_manifest, write_look, write_manifest
from stereopaint.shot.report import Report, TakeReport, WeakRange, read_report, write_report


def test_a_manifest_reads_back(tmp_path):
    takes = Take(0, 3, "pan", 1.0, 9.0), Take(3, 5, "travel", 2.0, 4.0)
    manifest = Manifest("é", Fraction(30000, 1001), takes, {"size": 640})
    write_manifest(tmp_path / "shot.json", manifest)
    assert read_manifest(tmp_path / "shot.json") == manifest
    assert [manifest.take_at(position).motion for position in (2, 3)] == ["pan", "travel"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"version": 99}, "format 99"), ({"format": "other"}, "not a Stereopaint shot"), ({"takes": []}, "damaged")],
)
def test_a_foreign_newer_or_damaged_shot_is_refused(shot_copy, change, cause):
    shot_copy.manifest_file.write_text(json.dumps(json.loads(shot_copy.manifest_file.read_text()) | change))
    with pytest.raises(UserError, match=cause):
        open_shot(shot_copy.folder)


def test_the_newest_look_is_the_default(shot_copy):
    assert shot_copy.choose_look() == "source"
    for name, made in (("b", 1.0), ("a", 3.0), ("c", 2.0)):
        write_look(shot_copy.look_folder(name) / LOOK_FILE, Look(name, made, {}))
    assert (shot_copy.choose_look(), shot_copy.choose_look("b")) == ("a", "b")
    with pytest.raises(UserError, match="source, b, c, a"):
        shot_copy.choose_look("d")


@given(st.text(max_size=80) | st.sampled_from(["..", "../x", "a\\b", "NUL", "com1.txt", "con." + "x" * 70]))
def test_any_text_gives_a_look_name_that_stays_in_the_shot(exact_shot, text):
    name = as_look_name(text)
    assert exact_shot.look_folder(name).parent == exact_shot.folder / "looks" and name not in ("..", "NUL")
    if name != text:
        with pytest.raises(UserError, match="cannot name a look"):
            exact_shot.look_folder(text)


def test_only_a_shot_is_ever_replaced(exact_shot, tmp_path):
    assert already_made(exact_shot.folder, exact_shot.manifest.recipe, overwrite=False)
    assert not already_made(exact_shot.folder, {}, overwrite=True)
    assert not already_made(tmp_path, {}, overwrite=False)
    with pytest.raises(UserError, match="--overwrite"):
        already_made(exact_shot.folder, {}, overwrite=False)
    (tmp_path / "precious").touch()
    for folder in (tmp_path, tmp_path / "precious"):
        with pytest.raises(UserError, match="not a shot"):
            already_made(folder, {}, overwrite=True)


def test_a_report_is_as_bad_as_its_worst_take(tmp_path):
    takes = (
        TakeReport(0, 9, "travel", "poor", 2.5, (24.0, 50.0), 0.0),
        TakeReport(10, 19, "pan", "good", 0.3, (35, 35), 0),
    )
    report = Report(takes, (WeakRange(2, 4, "blur", "Move slowly"),))
    write_report(tmp_path / "report.json", report)
    assert read_report(tmp_path / "report.json") == report
    summary, zoom, pan, weak = report.lines()
    assert "poor" in summary and "24-50 mm" in zoom and "35 mm" in pan and "2-4: blur. Move slowly." in weak
