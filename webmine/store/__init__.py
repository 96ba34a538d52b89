"""Crawls in MongoDB. The only package that imports pymongo; docs/storage.md has the schema."""
