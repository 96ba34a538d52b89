"""Meilisearch finds the pages; webmine checks phrases and scores. See docs/ranking.md."""
