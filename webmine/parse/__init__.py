"""Parsing: from a response body to its text, links, language and MinHash sketch."""
