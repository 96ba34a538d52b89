import pytest

from tests.support.pages import make_page
from tests.support.site import prose
from webmine.frontier.losses import Loss, alike, is_mass_loss, loss_of, same_answer

TEXT = prose("old")


@pytest.mark.parametrize(
    ("new", "loss"),
    [
        ({"text": TEXT + " and a new sentence"}, None),
        ({"excluded": "noindex"}, Loss.EXCLUDED),
        ({"text": "Loading"}, Loss.BLANKED),
        ({"text": prose("new")}, Loss.REPLACED),
        ({"title": "Unavailable"}, Loss.RETITLED),
    ],
)
def test_what_a_new_page_does_to_the_stored_one(new, loss):
    old = {"title": "Old", "text": TEXT}
    assert loss_of(make_page("http://h/", **old), make_page("http://h/", **old | new)) == loss


def test_notices_are_alike_despite_their_ids_and_articles_are_not():
    notices = [(bytes([n]), f"Sorry, {prose(n, 1)} is down for work. Ref {n}") for n in range(4)]
    articles = [(bytes([n]), prose(n)) for n in range(10, 20)]
    assert alike([*notices[:2], *articles, *notices[2:]]) == dict(notices).keys()
    assert alike(notices[:2]) == set()
    assert same_answer({b"a": "x", b"b": "x", b"c": "x", b"d": "y"}) == {b"a", b"b", b"c"}


@pytest.mark.parametrize(
    ("lost", "stored", "checked", "mass"),
    [
        (1, 1, 1, False),
        (4, 4, 4, True),
        (3, 9, 9, False),
        (9, 60, 9, False),
        (15, 60, 60, True),
        (50, 5000, 5000, False),
        (50, 5000, 55, True),
    ],
)
def test_a_mass_loss_is_a_large_share_of_the_host_or_of_what_was_asked(lost, stored, checked, mass):
    assert is_mass_loss(lost, stored, checked) == mass


def test_a_lost_seed_is_a_mass_loss_unless_half_of_what_was_asked_is_well():
    assert is_mass_loss(2, 50, 3, seed_lost=True)
    assert not is_mass_loss(2, 50, 4, seed_lost=True)
