"""Which runs of a spider share a job, and whether it goes on in the next run or starts afresh."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pprint import pformat

_LIMITS = ("closespider_", "memusage_")
_ADDRESS = re.compile(r" at 0x[0-9a-f]+>")


def job_owner(spider: str, arguments: Mapping[str, object]) -> str:
    """Name a spider with its arguments. Scrapyd's own, such as ``_job``, do not count."""
    chosen = {name: value for name, value in arguments.items() if not name.startswith("_")}
    if not chosen:
        return spider
    # At this width, sets are sorted too.
    text = _ADDRESS.sub(">", pformat(chosen, width=1)).encode(errors="backslashreplace")
    # Slow and short, since an argument may be a password.
    return f"{spider}#{hashlib.pbkdf2_hmac('sha256', text, spider.encode(), 20_000, 5).hex()}"


@dataclass
class JobProgress:
    """What one run has seen of a job. A run that resumes sends no start request again."""

    start_done: bool = False
    answered: set[bytes] = field(default_factory=set)
    """The hosts that have given a response which was no passing fault."""

    def resumes(self, reason: str, queued: set[bytes]) -> bool:
        """*reason* is why the spider closed, and *queued* are the hosts with requests left."""
        if reason.startswith(_LIMITS):
            return bool(queued) or not self.start_done
        if reason != "finished" or not queued:
            return False
        # These hosts are parked. One that was dead all along must not keep the job open.
        return not self.answered or not queued.isdisjoint(self.answered)
