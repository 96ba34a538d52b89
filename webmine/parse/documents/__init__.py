"""Parsers for what is not HTML. Each module is imported when its first document arrives."""
