"""Nutch"""

# Nutch properties that override nutch-site.xml, as `-D` does in `webmine nutch`.
WEBMINE_NUTCH_PROPERTIES: dict[str, str] = {}
# The file that `webmine nutch` dumps into. Nutch before 1.15 called it `part-00000`.
WEBMINE_NUTCH_PART_NAME: str = "part-r-00000"
