"""Records as Nutch prints them, down to Java's way with dates and floats."""

from __future__ import annotations

import json
from collections.abc import Iterable
from datetime import datetime

import numpy as np

from webmine.nutch.datum import Datum
from webmine.utils.files import csv_cell
from webmine.utils.terminal import printable

DAY = 86400
CSV_HEADER = (
    "Url,Status code,Status name,Fetch Time,Modified Time,Retries since fetch,"
    "Retry interval seconds,Retry interval days,Score,Signature,Metadata\n"
)

_LARGEST_FLOAT = 3.4028234e38


def one_line(text: str) -> str:
    """Crawled text must not start a line of its own, where it would pass for a field."""
    return printable(" ".join(text.split()))


def java_date(moment: datetime) -> str:
    return f"{moment.astimezone():%a %b %d %H:%M:%S %Z %Y}"


def java_float(number: float) -> str:
    """Return the shortest digits that give the same 32-bit float, as in 1.0 and 2.5E-4."""
    single = np.float32(max(-_LARGEST_FLOAT, min(number, _LARGEST_FLOAT)))
    if single == 0 or 1e-3 <= abs(single) < 1e7:
        return np.format_float_positional(single, trim="0")
    return np.format_float_scientific(single, trim="0", exp_digits=1).upper().replace("+", "")


def java_duration(seconds: float) -> str:
    days, rest = divmod(int(seconds), DAY)
    clock = f"{rest // 3600:02}:{rest // 60 % 60:02}:{rest % 60:02}"
    return f"{days} days, {clock}" if days else clock


def record_text(datum: Datum) -> str:
    metadata = "".join(f"\t{one_line(k)}={one_line(v)}\n" for k, v in datum.metadata.items())
    return (
        "Version: 7\n"
        f"Status: {datum.status.value} ({datum.status.name})\n"
        f"Fetch time: {java_date(datum.fetch_time)}\n"
        f"Modified time: {java_date(datum.modified_time)}\n"
        f"Retries since fetch: {datum.retries}\n"
        f"Retry interval: {datum.interval} seconds ({datum.interval // DAY} days)\n"
        f"Score: {java_float(datum.score)}\n"
        f"Signature: {datum.signature or 'null'}\n"
        f"Metadata: \n {metadata}"
    )


def dump_text(datum: Datum) -> str:
    return f"{datum.url}\t{record_text(datum)}\n"


def dump_csv(datum: Datum) -> str:
    metadata = "".join(f"{one_line(k)}:{one_line(v)}|||" for k, v in datum.metadata.items())
    cells = (
        _quoted(datum.url),
        datum.status.value,
        _quoted(datum.status.name),
        java_date(datum.fetch_time),
        java_date(datum.modified_time),
        datum.retries,
        java_float(datum.interval),
        java_float(datum.interval / DAY),
        java_float(datum.score),
        _quoted(datum.signature or "null"),
        _quoted(metadata),
    )
    return ",".join(map(str, cells)) + "\n"


def _quoted(text: str) -> str:
    return '"' + str(csv_cell(text)).replace('"', '""') + '"'


def dump_json(datum: Datum) -> str:
    record = {
        "url": datum.url,
        "statusCode": datum.status.value,
        "statusName": datum.status.name,
        "fetchTime": java_date(datum.fetch_time),
        "modifiedTime": java_date(datum.modified_time),
        "retriesSinceFetch": datum.retries,
        "retryIntervalSeconds": datum.interval,
        "retryIntervalDays": datum.interval // DAY,
        "score": float(java_float(datum.score)),
        "signature": datum.signature or "null",
        "metadata": datum.metadata,
    }
    return json.dumps(record, separators=(",", ":")) + "\n"


def inlink_lines(inlinks: Iterable[tuple[str, tuple[str, ...], bool]], indent: str = "") -> str:
    """Return one line for each source and anchor text."""
    return "".join(
        f"{indent}fromUrl: {url} anchor: {one_line(anchor)}\n"
        for url, anchors, _ in inlinks
        for anchor in anchors or ("",)
    )
