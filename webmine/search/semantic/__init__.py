"""Search by meaning: passages, their vectors, and the hybrid ranking. See docs/semantic.md."""
