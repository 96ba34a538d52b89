"""Servers"""

# The folder for crawls and server data. Unset: the user's data folder.
WEBMINE_HOME: str | None = None
# Your own MongoDB. Unset: webmine runs one.
WEBMINE_MONGO_URI: str | None = None
# Your own Meilisearch; several split the documents by host. Unset: webmine runs one.
WEBMINE_MEILI_URL: list[str] = []
# The API key of your own Meilisearch.
WEBMINE_MEILI_KEY: str | None = None
# An OpenSearch cluster to hold the ranked index, as `https://user:password@host:port`; several name
# its nodes. Never logged or stored. Unset: the embedded index.
WEBMINE_OPENSEARCH_URL: list[str] = []
# The number of shards of a new or rebuilt index in OpenSearch.
WEBMINE_OPENSEARCH_SHARDS: int = 2
# The replicas of each shard of a new or rebuilt index in OpenSearch, as far as there are nodes.
WEBMINE_OPENSEARCH_REPLICAS: int = 1
# Seconds without any command after which the servers that webmine runs stop by themselves.
WEBMINE_SERVER_IDLE_SECONDS: float = 600
# Gigabytes of cache for the MongoDB that webmine runs (0.25 at least); read when it starts.
WEBMINE_MONGO_CACHE_GB: float = 1
# The conda channel that the servers are installed from: a name, or the URL of a mirror.
WEBMINE_CONDA_CHANNEL: str = "conda-forge"
