from hypothesis import given
from hypothesis import strategies as st

from webmine.frontier.budget import PageBudget


def test_with_no_limit_it_is_never_spent_and_with_one_it_starts_empty():
    assert (PageBudget(None).spent, PageBudget(10).spent) == (False, True)


def test_a_visit_that_brings_no_page_gives_its_reservation_back():
    budget = PageBudget(10)
    budget.allow(1)
    budget.reserve()
    assert budget.spent
    budget.refund()
    assert not budget.spent


@given(st.integers(0, 200), st.integers(0, 5000), st.booleans())
def test_shrinking_keeps_what_is_reserved_and_an_idle_worker_keeps_no_more(reserved, free, busy):
    budget = PageBudget(10_000)
    budget.allow(reserved + free)
    for _ in range(reserved):
        budget.reserve()
    assert reserved <= budget.shrink(busy=busy) <= reserved + free * busy
    assert budget.spent == (not (busy and free))
