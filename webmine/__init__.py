"""Crawl a site, a file tree or a slice of the web; mine it; search it."""
