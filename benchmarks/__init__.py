"""Measurements. Run each from the checkout: ``.venv/bin/python -m benchmarks.NAME``."""
