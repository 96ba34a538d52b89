"""The search site: its pages, the JSON API and OpenSearch. See docs/serving.md."""

from webmine.web.app import create_app
from webmine.web.server import serve

__all__ = ["create_app", "serve"]
