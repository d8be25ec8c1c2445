from hypothesis import given
from hypothesis import strategies as st
from stereopaint.events import Event, counted


@given(st.text(), st.integers(0), st.integers(0))
def test_an_event_is_one_ascii_line(text, done, total):
    event = Event("note", text, done, total)
    line = event.to_line()
    assert line.isascii() and len(line.splitlines()) == 1 and Event.from_line(line) == event


@given(st.integers(0, 6), st.integers(0, 6))
def test_counting_ends_complete_whatever_the_estimate(count, estimate):
    events = []
    assert list(counted(range(count), "Stage", estimate, events.append)) == list(range(count))
    assert events[0].done == 0 and (events[-1].done, events[-1].total) == (count, count)
    assert all(event.done <= event.total or not event.total for event in events)
