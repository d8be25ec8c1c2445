import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from stereopaint.footage.sound import placed

RATE = 1000


@given(
    st.lists(st.tuples(st.sampled_from([0, 0, 40, 2500, -30]), st.integers(40, 200))),
    st.integers(-300, 900),
    st.integers(1, 3000),
)
def test_samples_land_at_their_times_and_gaps_are_silent(steps, start, count):
    """Each sample holds its own time, plus one. Time stamps jitter by up to two samples, as rounding makes them."""
    blocks, present, at = [], set(), 100
    for index, (gap, length) in enumerate(steps):
        at += gap
        jitter = index % 3 if not gap else 0
        blocks.append(((at + jitter) / RATE, np.arange(at + 1, at + length + 1, dtype=np.int32)[:, None]))
        present |= set(range(at, at + length))
        at += length
    result = np.concatenate(list(placed(blocks, start / RATE, count, RATE, 1)))[:, 0]
    assert result.tolist() == [time + 1 if time in present else 0 for time in range(start, start + count)]
