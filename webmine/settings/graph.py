"""The link graph"""

# The chance that PageRank's surfer follows a link rather than jumps.
WEBMINE_DAMPING: float = 0.85
