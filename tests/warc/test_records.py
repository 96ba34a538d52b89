import gzip
import io
import random
import subprocess
import sys
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

import brotli
import pytest

from webmine.errors import UsageError
from webmine.models import Fetch
from webmine.utils.compression import zstd
from webmine.warc.reading import ArchiveReader, archive_files
from webmine.warc.writing import write_warc

WHEN = datetime(2024, 1, 2, 3, 4, 5, tzinfo=UTC)
HTML = [("Content-Type", "text/html")]
FETCHES = [
    Fetch("http://example.org/", 200, WHEN, HTML, b"<p>\xff\r\n\r\n", rendered=True),
    Fetch("http://example.org/old", 301, WHEN, [("Location", "/")]),
    Fetch("https://example.org/big", 200, WHEN, HTML, b"x" * 100_000, truncated=True),
    Fetch("file:///notes.txt", 200, WHEN, [("Content-Type", "text/plain")], b"notes"),
]


def written(fetches, compress=True):
    file = io.BytesIO()
    write_warc(file, fetches, {}, compress=compress)
    return file.getvalue()


@pytest.fixture
def read(tmp_path):
    def read(data, max_size=0):
        (tmp_path / "a.warc").write_bytes(data)
        reader = ArchiveReader(max_size)
        return list(reader.fetches([tmp_path / "a.warc"])), reader

    return read


def response(http, url="<http://example.org/>", kind="response"):
    head = f"WARC/1.0\r\nWARC-Type: {kind}\r\nWARC-Target-URI: {url}\r\nContent-Length: {len(http)}"
    return head.encode() + b"\r\n\r\n" + http + b"\r\n\r\n"


def test_what_is_written_reads_back_however_it_is_compressed(read):
    plain = written(FETCHES, compress=False)
    for data in (written(FETCHES), plain, gzip.compress(plain)):
        fetches, reader = read(data)
        assert (fetches, reader.damaged) == (FETCHES, [])


def test_headers_that_are_not_ascii_read_back(read):
    headers = [("Location", "http://a.test/café?a=1"), ("Link", '</café>; rel="canonical"')]
    fetch = replace(FETCHES[1], headers=headers)
    assert read(written([fetch]))[0] == [fetch]


@pytest.mark.parametrize("year", [b"2999", b"9999"])
def test_a_date_in_the_future_counts_as_now(read, year):
    before = datetime.now(UTC)
    [fetch], _ = read(written(FETCHES[:1], compress=False).replace(b"2024-01", year + b"-01"))
    assert before <= fetch.fetched_at <= datetime.now(UTC)


def test_the_date_of_an_unset_clock_counts_as_1970(read):
    [fetch], _ = read(written(FETCHES[:1], compress=False).replace(b"2024-01", b"0001-01"))
    assert fetch.fetched_at.timestamp() == 0


def test_odd_headers_pass_the_check_and_cookies_stay_out(tmp_path):
    headers = [("X-Name", "Grüße\r\n\r\nWARC/1.1"), ("Set-Cookie", "login=1"), ("bad name", "x")]
    data = written([replace(FETCHES[0], headers=headers), *FETCHES])
    (tmp_path / "a.warc.gz").write_bytes(data)
    command = [sys.executable, "-m", "warcio.cli", "check", "-v", tmp_path / "a.warc.gz"]
    assert subprocess.check_output(command, text=True).count("digest pass") == len(FETCHES) + 2
    assert b"login=1" not in gzip.decompress(data)


@pytest.mark.parametrize(
    ("coding", "pack"),
    [("gzip", gzip.compress), ("br", brotli.compress), ("zstd", zstd.compress)],
)
def test_chunked_and_compressed_bodies_are_decoded_up_to_the_limit(read, coding, pack):
    body = pack(b"a" * 5000)
    head = f"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\nContent-Encoding: {coding}\r\n\r\n"
    record = response(head.encode() + b"%x\r\n%s\r\n0\r\n\r\n" % (len(body), body))
    [whole], _ = read(record)
    assert (whole.body, whole.headers, whole.truncated) == (b"a" * 5000, [], False)
    [cut], _ = read(record, max_size=100)
    assert (cut.body, cut.truncated) == (b"a" * 100, True)


@pytest.mark.parametrize("tail", [b"\n", b"<!-- cached -->", b"\x28\xb5\x2f\xfd and no frame"])
@pytest.mark.parametrize("size", [10, 400_000])
@pytest.mark.parametrize(
    ("coding", "pack"),
    [("gzip", gzip.compress), ("br", partial(brotli.compress, quality=1)), ("zstd", zstd.compress)],
)
def test_bytes_after_a_compressed_body_are_ignored(read, coding, pack, size, tail):
    body = random.Random(0).randbytes(size).hex().encode()
    head = f"HTTP/1.1 200 OK\r\nContent-Encoding: {coding}\r\n\r\n".encode()
    [fetch], _ = read(response(head + pack(body) + tail))
    assert fetch.body == body


@pytest.mark.parametrize("coding", [b"br", b"zstd"])
def test_a_body_that_cannot_be_decoded_costs_only_its_record(read, coding):
    bad = response(b"HTTP/1.1 200 OK\r\nContent-Encoding: %b\r\n\r\n; nonsense" % coding)
    fetches, reader = read(bad + response(b"HTTP/1.1 200 OK\r\n\r\nbody"))
    assert ([each.body for each in fetches], reader.skipped) == ([b"body"], {"malformed": 1})


def test_an_arc_file_is_read(read):
    version = b"1 0 Archive\nURL IP-address Archive-date Content-type Archive-length\n"
    http = b"HTTP/1.0 200 OK\r\nContent-Type: text/html\r\n\r\n<p>Old"
    data = b"filedesc://a.arc 0.0.0.0 20240102030405 text/plain %d\n%s\n" % (len(version), version)
    data += b"http://example.org/ 192.0.2.1 20240102030405 text/html %d\n%s\n" % (len(http), http)
    assert read(data)[0] == [Fetch("http://example.org/", 200, WHEN, HTML, b"<p>Old")]


def test_only_answers_are_taken(read):
    ok = b"HTTP/1.1 200 OK\r\n\r\nbody"
    records = [
        response(b"20240101 example.org. IN A 192.0.2.1", "dns:example.org"),
        response(ok, "http://example.org/robots.txt"),
        response(ok, "http://[broken/"),
        response(b"nonsense\r\n\r\n"),
        response(ok, kind="revisit"),
        response(ok, "http://user:secret@example.org/page#top"),
    ]
    fetches, reader = read(b"".join(records))
    assert [fetch.url for fetch in fetches] == ["http://example.org/page"]
    assert reader.skipped == {"malformed": 2, "revisits": 1}


@pytest.mark.parametrize("compress", [True, False])
def test_a_cut_archive_gives_its_whole_records_and_is_reported(read, compress):
    data = written(FETCHES[:3], compress)
    fetches, reader = read(data[:-60])
    assert fetches == FETCHES[:2]
    assert "after 2 answers" in reader.damaged[0]


def test_damage_anywhere_never_raises(read):
    chance = random.Random(0)
    small = [FETCHES[0], FETCHES[1], FETCHES[3]]
    outcomes = set()
    for _ in range(300):
        data = bytearray(written(small, compress=chance.random() < 0.2))
        data[chance.randrange(len(data))] = chance.choice(b"\0\xff\r\n :-9")
        outcomes.add(bool(read(bytes(data))[1].damaged))
    assert outcomes == {True, False}


def test_files_that_are_no_archives_are_refused_first(tmp_path):
    (tmp_path / "notes.txt").write_text("Hello")
    for name, message in (("notes.txt", "not a WARC"), ("none", "Cannot read"), ("", "holds no")):
        with pytest.raises(UsageError, match=message):
            archive_files([str(tmp_path / name)])
    (tmp_path / "A.WARC.GZ").write_bytes(written(FETCHES))
    assert archive_files([str(tmp_path)]) == [tmp_path / "A.WARC.GZ"]


def test_a_rendered_route_stays_a_page_of_its_own(read):
    route = replace(FETCHES[0], url="http://example.org/#/guide")
    fetches, _ = read(written([route, replace(route, rendered=False)]))
    assert [each.url for each in fetches] == [route.url, "http://example.org/"]


@pytest.mark.parametrize("kind", ["response", "resource", "metadata"])
@pytest.mark.parametrize("digits", [15, 30])
def test_an_impossible_length_costs_only_the_rest_of_its_file(read, kind, digits):
    ok = b"HTTP/1.1 200 OK\r\n\r\nbody"
    huge = response(ok, kind=kind).replace(b"Length: ", b"Length: " + b"9" * digits)
    fetches, reader = read(response(ok) + huge)
    assert len(fetches) == 1
    assert reader.damaged or kind == "metadata"
