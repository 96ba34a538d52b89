"""What a crawl says about the web: its corpus, its statistics and plots, and size estimates."""
