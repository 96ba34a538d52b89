"""The path under which older crawls' saved settings name this normaliser."""

from webmine.urls.builtin_rules import drop_session_ids

__all__ = ["drop_session_ids"]
