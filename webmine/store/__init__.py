"""Crawls in MongoDB. The only package that imports pymongo; docs/storage.md has the schema."""

import warnings

# pymongo imports a class that cryptography has deprecated, and every command would say so.
warnings.filterwarnings("ignore", "DSA is deprecated", module="pymongo")
