"""Servers"""

# The folder for crawls and server data. Unset: the user's data folder.
WEBMINE_HOME: str | None = None
# Your own MongoDB. Unset: webmine runs one.
WEBMINE_MONGO_URI: str | None = None
# Your own Meilisearch; several split the documents by host. Unset: webmine runs one.
WEBMINE_MEILI_URL: list[str] = []
# The API key of your own Meilisearch.
WEBMINE_MEILI_KEY: str | None = None
# Seconds without any command after which the servers that webmine runs stop by themselves.
WEBMINE_SERVER_IDLE_SECONDS: float = 600
# Gigabytes of cache for the MongoDB that webmine runs (0.25 at least); read when it starts.
WEBMINE_MONGO_CACHE_GB: float = 1
# The conda channel that the servers are installed from: a name, or the URL of a mirror.
WEBMINE_CONDA_CHANNEL: str = "conda-forge"
