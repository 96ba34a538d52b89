"""Nutch"""

# Nutch properties that override nutch-site.xml, as `-D` does in `webmine nutch`.
WEBMINE_NUTCH_PROPERTIES: dict[str, str] = {}
