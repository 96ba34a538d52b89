"""A crawl's pages as files: as they are stored, or cleaned into a corpus with a data card."""
