"""Scrapy components"""

BOT_NAME = "webmine"
