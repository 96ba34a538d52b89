"""The ranked index in an OpenSearch cluster. See docs/deployment.md.

This has nothing to do with the OpenSearch description format, which ``web/opensearch.py`` serves.
"""
