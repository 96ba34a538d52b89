"""Workers"""

# Parser processes. Unset: one for each core, at most 4.
WEBMINE_PARSE_PROCESSES: int | None = None
# Seconds that parsing one page may take.
WEBMINE_PARSE_SECONDS: float = 60
# Megabytes of memory that parsing one page may take. 0: no limit.
WEBMINE_PARSE_MB: int = 1024
# Hosts that one worker holds at a time. The others wait in MongoDB and take their turn.
WEBMINE_ACTIVE_HOSTS: int = 2000
# Seconds without a heartbeat after which a worker's hosts go to the others.
WEBMINE_LEASE_SECONDS: float = 30
# The crawl stops, resumable, when MongoDB's disk has fewer megabytes free.
WEBMINE_MIN_FREE_MB: int = 200
# The key that encrypts a spider's stored requests and cookies. Unset: `secret-key` in the home.
WEBMINE_SECRET_KEY: str | None = None
