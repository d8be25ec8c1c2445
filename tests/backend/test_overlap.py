import itertools
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st
from stereopaint.overlap import background, mapped, prefetched


@given(st.lists(st.integers()), st.integers(1, 4))
def test_order_is_kept(items, threads):
    assert list(mapped(str, items, threads)) == list(map(str, items))
    assert list(prefetched(items)) == items
    called = []
    with background() as later:
        for item in items:
            later(called.append, item)
    assert called == items


def test_work_is_done_on_another_thread_and_only_a_little_ahead():
    source = itertools.count()
    threads = prefetched(threading.get_ident() for _ in source)
    assert next(threads) != threading.get_ident()
    threads.close()
    assert next(source) <= 4


def test_failures_reach_the_caller():
    with pytest.raises(ZeroDivisionError):
        list(prefetched(1 / n for n in (1, 0, 1)))
    with pytest.raises(ZeroDivisionError), background() as later:
        later(divmod, 1, 0)
