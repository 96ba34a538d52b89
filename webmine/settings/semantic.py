"""Search by meaning"""

from typing import Literal

# Whether indexing also embeds passages (`index --semantic`). Unset: as the crawl remembers. The
# crawl remembers the settings below too, but for the threads.
WEBMINE_SEMANTIC: bool | None = None
# The embedding model: a repository on Hugging Face, or a folder, with a `tokenizer.json`.
WEBMINE_SEMANTIC_MODEL: str = "Xenova/all-MiniLM-L6-v2"
# The model's ONNX file. Unset: `model_quantized.onnx`, else `model.onnx`, in `onnx/` or at the top.
WEBMINE_SEMANTIC_ONNX: str | None = None
# How the tokens' vectors become the text's: their `mean`, the first (`cls`) or the `last`.
WEBMINE_SEMANTIC_POOLING: Literal["mean", "cls", "last"] = "mean"
# What the model expects before a query, such as `query:`. A space is added.
WEBMINE_SEMANTIC_QUERY_PREFIX: str = ""
# What the model expects before a passage, such as `passage:`. A space is added.
WEBMINE_SEMANTIC_PASSAGE_PREFIX: str = ""
# The most tokens of a passage or a query that the model reads.
WEBMINE_SEMANTIC_MAX_TOKENS: int = 256
# The least cosine at which a page is found without the query's words. It depends on the model.
WEBMINE_SEMANTIC_MIN_SIMILARITY: float = 0.27
# The weight of the cosine in the hybrid ranking, where the best score by words counts as 1.
WEBMINE_SEMANTIC_WEIGHT: float = 2.0
# The most passages of one crawl that get a vector. Each searching process holds them in memory.
WEBMINE_SEMANTIC_MAX_PASSAGES: int = 1_000_000
# Threads that embed passages. 0: one for each core.
WEBMINE_SEMANTIC_THREADS: int = 0
