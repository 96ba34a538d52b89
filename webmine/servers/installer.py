"""The process that installs one conda package. On failure it prints the cause on stdout."""

from __future__ import annotations

import asyncio
import os
import signal
import sys
from typing import NoReturn

import rattler


async def _install(spec: str, channel: str, prefix: str) -> None:
    bars = sys.stderr.isatty()
    records = await rattler.solve(
        [channel],
        [spec],
        gateway=rattler.Gateway(show_progress=bars),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    megabytes = sum(record.size or 0 for record in records) / 1e6
    print(f"  fetching {len(records)} packages, {megabytes:.0f} MB", file=sys.stderr)
    await rattler.install(records, prefix, show_progress=bars, execute_link_scripts=False)


def main(spec: str, channel: str, prefix: str) -> NoReturn:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    status = 0
    try:
        asyncio.run(_install(spec, channel, prefix))
    except Exception as error:  # rattler's exceptions share no narrower base
        print(error, flush=True)
        status = 1
    # rattler's threads may still be running, and can crash an interpreter that is shutting down.
    os._exit(status)
