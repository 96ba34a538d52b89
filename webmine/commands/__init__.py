"""Commands of ``scrapy``."""
