"""Near-duplicate pages: marked during a crawl, settled after it, and never deleted."""

from webmine.duplicates.marking import forget, mark_batch
from webmine.duplicates.settling import settle

__all__ = ["forget", "mark_batch", "settle"]
