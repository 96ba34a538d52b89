"""Nutch"""

from typing import Literal

# Nutch properties that override nutch-site.xml, as `-D` does in `webmine nutch`.
WEBMINE_NUTCH_PROPERTIES: dict[str, str] = {}
# The file that `webmine nutch` dumps into. Unset: the name in the Nutch that began the crawl.
WEBMINE_NUTCH_PART_NAME: Literal["part-00000", "part-r-00000"] | None = None
