"""What the report's and the search site's templates have in common."""

from __future__ import annotations

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from webmine.report import labels
from webmine.utils.terminal import counted


def environment(*packages: str) -> Environment:
    """Load templates from the report's package and from *packages*. Every value is escaped."""
    templates = Environment(
        loader=ChoiceLoader([PackageLoader(each) for each in (*packages, "webmine.report")]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.filters.update(
        number="{:,}".format,
        percent=labels.percent,
        counted=counted,
        language_name=labels.language_name,
        status_name=labels.status_name,
        readable_url=labels.readable_url,
        leading=labels.leading,
        as_dict=dict,
    )
    return templates
