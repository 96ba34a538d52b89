from hypothesis import given
from hypothesis import strategies as st

from webmine.frontier.shares import fair_share


@given(st.lists(st.integers(0, 60), min_size=1, max_size=8), st.integers(0, 60))
def test_workers_settle_with_every_host_held_and_nobody_short(held, free):
    hosts = sum(held) + free

    def take_turns():
        for at in range(len(held)):
            others = held[:at] + held[at + 1 :]
            held[at] = min(fair_share(hosts, held[at], others), hosts - sum(others))
        return list(held)

    settled = [take_turns() for _ in range(5)][-1]
    assert take_turns() == settled
    assert sum(held) == hosts
    assert min(held) >= hosts // len(held) * 3 / 4
