"""Near-duplicate pages: marked during a crawl, clustered again after it, and never deleted."""
