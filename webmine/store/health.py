"""The former home of two functions of ``server``."""

from webmine.store.server import free_megabytes, server_run

__all__ = ["free_megabytes", "server_run"]
