"""The guard only judges addresses, so nothing here opens a socket."""

import asyncio

import pytest

from webmine.config import Config
from webmine.errors import FetchError
from webmine.handlers import address_guard
from webmine.handlers.address_guard import AddressGuard, address_kind

PUBLIC = "93.184.215.14"
ANSWERS = {
    "public.test": [PUBLIC],
    "mixed.test": ["127.0.0.1", PUBLIC],
    "local.test": ["127.0.0.1"],
    "office.test": ["10.1.2.3"],
    "empty.test": [],
}


async def answer(hostname):
    return ANSWERS[hostname]


def new_guard(**settings):
    return AddressGuard(Config({"resolver": f"{__name__}.answer"} | settings))


def ask(ours, hostname, seed=False):
    try:
        return asyncio.run(ours.addresses(hostname, seed))
    except FetchError as error:
        return error.reason


@pytest.mark.parametrize(
    ("kind", "addresses"),
    [
        ("public", f"{PUBLIC} ::ffff:{PUBLIC} 64:ff9b::{PUBLIC} 2606:2800::1"),
        ("loopback", "127.9.9.9 ::1 0.0.0.0 :: ::ffff:127.0.0.1 ::127.0.0.1 2002:7f00:1::"),
        ("private", "10.0.0.1 172.31.0.1 192.168.0.1 100.64.0.1 fd00::1 fec0::1 64:ff9b::10.0.0.1"),
        ("link-local", "169.254.1.1 fe80::1%eth0 ::ffff:169.254.1.1"),
        ("reserved", "224.0.0.1 255.255.255.255 ff02::1"),
    ],
)
def test_kinds(kind, addresses):
    assert {address: address_kind(address) for address in addresses.split()} == dict.fromkeys(
        addresses.split(), kind
    )


def test_a_public_seed_opens_nothing():
    ours = new_guard()
    assert ask(ours, "mixed.test", seed=True) == [PUBLIC]
    for hostname in ("local.test", "office.test", "127.0.0.1", "[::ffff:7f00:1]"):
        assert ask(ours, hostname) == "private-address"


def test_a_private_seed_opens_only_its_kind():
    ours = new_guard()
    assert ask(ours, "office.test", seed=True) == ["10.1.2.3"]
    assert ours.opened == {"private"}
    assert ask(ours, "192.168.0.9") == ["192.168.0.9"]
    assert ask(ours, "public.test") == [PUBLIC]
    assert ask(ours, "local.test") == ask(ours, "169.254.1.1") == "private-address"


def test_a_setting_opens_a_kind():
    assert ask(new_guard(allow_addresses="private"), "office.test") == ["10.1.2.3"]


def test_a_later_answer_is_judged_again(monkeypatch):
    monkeypatch.setattr(address_guard, "DNS_CACHE_SECONDS", -1)
    ours = new_guard()
    assert ask(ours, "public.test") == [PUBLIC]
    monkeypatch.setitem(ANSWERS, "public.test", ["127.0.0.1"])
    assert ask(ours, "public.test") == "private-address"


def test_a_name_with_no_address():
    assert ask(new_guard(), "empty.test") == "dns"
