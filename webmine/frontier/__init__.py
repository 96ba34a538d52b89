"""What to fetch next, and when: the crawl's decisions, with no network and no database."""
