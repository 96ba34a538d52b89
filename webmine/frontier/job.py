"""Whether a spider's job goes on in its next run, or starts afresh."""

from __future__ import annotations

from dataclasses import dataclass, field

_LIMITS = ("closespider_", "memusage_")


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
