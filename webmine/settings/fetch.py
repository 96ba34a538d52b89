"""URLs and downloads"""

# The crawler's name, in its User-Agent header and for robots.txt.
WEBMINE_AGENT_NAME: str = "webmine"
