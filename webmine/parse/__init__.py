"""Bytes to text, links, language and sketch. Pure."""
