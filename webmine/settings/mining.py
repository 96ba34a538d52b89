"""Languages and duplicates"""

from typing import Literal

# The model that labels pages.
WEBMINE_LANGUAGE_MODEL: Literal["profiles", "letters"] = "profiles"
