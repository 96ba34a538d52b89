"""URLs: identity, scope and rules. Pure."""
