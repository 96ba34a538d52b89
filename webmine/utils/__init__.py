"""Helpers that know nothing of crawling."""
