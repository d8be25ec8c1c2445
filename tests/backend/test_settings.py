import pytest
from stereopaint.settings import DeviceSettings, LookSettings, RenderSettings, SolveSettings, as_options, describe


@pytest.mark.parametrize("group", [DeviceSettings, SolveSettings, LookSettings, RenderSettings])
def test_defaults_are_allowed_and_need_no_options(group):
    assert as_options(group()) == []
    for setting in describe(group):
        assert setting.default is not True
        assert not setting.choices or setting.default in setting.choices
        assert not setting.limits or setting.limits[0] <= setting.default <= setting.limits[1]


def test_a_value_stays_in_its_option():
    assert as_options(SolveSettings(size=640, depth_model="--my model")) == ["--size=640", "--depth-model=--my model"]
