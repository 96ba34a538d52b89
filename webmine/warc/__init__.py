"""Web archives, through warcio."""

RENDERED_FIELD = "Webmine-Rendered"
# Bodies are stored whole and decoded, so these would no longer be true.
FRAMING_HEADERS = ("content-encoding", "transfer-encoding", "content-length")
