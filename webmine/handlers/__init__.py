"""Scrapy download handlers, one for each scheme, and what they share."""
