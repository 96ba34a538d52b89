import pytest

from webmine.handlers.echoes import echoed_tokens, masked

TOKEN = "773357FC8CE9F26A4ABBE9FAF62F"
UUID = "123e4567-e89b-12d3-a456-426614174000"


def stored(header, body):
    return masked(body.encode(), echoed_tokens([header], body.encode())).decode()


@pytest.mark.parametrize("token", [TOKEN, UUID])
def test_a_token_is_masked_in_the_text_and_stays_in_a_link(token):
    link = f"<a href='/next?sid={token}'>Next</a>"
    found = stored(f"lang=de; id={token}/ann", f"<p>id: {token}/ann</p>{link}")
    assert found == f"<p>id: {'*' * len(token)}/ann</p>{link}"


def test_long_tags_and_many_links_make_no_difference():
    links = f"<a class='{'wide ' * 200}' href='doc?key={TOKEN}'>Doc</a>" * 1500
    assert stored(f"id={TOKEN}", links + TOKEN) == links + "*" * len(TOKEN)


def test_an_unclosed_bracket_is_no_tag():
    assert TOKEN not in stored(f"id={TOKEN}", f"if a<b then {TOKEN}")


def test_a_dump_is_masked_and_a_feeds_link_is_not():
    dump = "<pre>Array ( [PHPSESSID] => {} [lang] => en )</pre><td>id</td><td>{}</td>"
    assert stored(f"id={TOKEN}", dump.format(TOKEN, TOKEN)) == dump.format(*["*" * len(TOKEN)] * 2)
    assert stored(f"id=Zm9v/{TOKEN}", f"<p>id=Zm9v/{TOKEN}") == f"<p>id=Zm9v/{'*' * len(TOKEN)}"
    feed = f"<item><link>https://example.org/item/{UUID}</link></item>"
    assert stored(f"last={UUID}", feed) == feed


@pytest.mark.parametrize(
    "value", ["Donaudampfschifffahrtsgesellschaft", "blue-widget-model-2000-xl", "1" * 20, "ab12"]
)
def test_a_word_or_a_number_in_a_cookie_is_no_token(value):
    assert stored(f"last={value}", f"<p>{value}") == f"<p>{value}"
