"""Estimates the size of a language's web, and of a search engine's index. See docs/size.md."""
