"""Servers"""

# The folder for crawls and server data. Unset: the user's data folder.
WEBMINE_HOME: str | None = None
# Your own MongoDB. Unset: webmine runs one.
WEBMINE_MONGO_URI: str | None = None
# Your own Meilisearch; several split the index by host. Unset: webmine runs one.
WEBMINE_MEILI_URL: list[str] = []
# The API key of your own Meilisearch.
WEBMINE_MEILI_KEY: str | None = None
