"""Search"""

# Search fields of your own: name to `meta:TAG`, or to the import path of a function of a page.
WEBMINE_FIELDS: dict[str, str] = {}
