"""Languages and duplicates"""

# What labels pages: `profiles` (132 languages), `letters` (de, en, es) or your `module.function`.
WEBMINE_LANGUAGE_MODEL: str = "profiles"
# The `language` strategy also reads hreflang, URLs and anchor texts (`--hints`).
WEBMINE_HINTS: bool = False
# The Jaccard similarity that makes a duplicate, 0.1 to 1. Unset, a crawl keeps its last, or 0.9.
WEBMINE_DUPLICATE_THRESHOLD: float | None = None
# Only the same main text (MD5) makes a duplicate. Unset, a crawl keeps its last choice.
WEBMINE_DUPLICATE_EXACT: bool | None = None
# Keep apart the pages that differ in title or identifying words, or share only a template.
WEBMINE_DISCOUNT_TEMPLATES: bool = True
