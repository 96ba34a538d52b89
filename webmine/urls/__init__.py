"""URLs: normalisation, seeds, scope, filters, robots.txt and trap detection."""
