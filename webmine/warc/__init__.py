"""Web archives, through warcio."""

RENDERED_FIELD = "Webmine-Rendered"
# On a metadata record: the file was not found. Only HTTP has a status to say so.
MISSING_FIELD = "Webmine-Missing"
# Bodies are stored whole and decoded, so these would no longer be true.
FRAMING_HEADERS = ("content-encoding", "transfer-encoding", "content-length")
