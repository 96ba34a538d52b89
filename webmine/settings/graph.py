"""The link graph"""

from typing import Literal

# The chance that PageRank's surfer follows a link rather than jumps. Below 1.
WEBMINE_DAMPING: float = 0.85
# Whether links within one host count.
WEBMINE_GRAPH_INTERNAL: bool = True
# Whether links marked nofollow count.
WEBMINE_GRAPH_NOFOLLOW: bool = False
# Whether link targets that have no stored page become nodes.
WEBMINE_GRAPH_UNFETCHED: bool = False
# Whether redirects and duplicates merge into their target.
WEBMINE_GRAPH_FOLD: bool = True
# The memory that a graph may take, in megabytes. 0: whatever is free.
WEBMINE_GRAPH_MEMORY_MB: int = 0
# What computes ranks: igraph in this process, or Spark for graphs that outgrow its memory.
WEBMINE_RANK_ENGINE: Literal["igraph", "spark"] = "igraph"
# The Spark cluster, such as spark://HOST:7077. The default runs Spark on this machine.
WEBMINE_SPARK_MASTER: str = "local[*]"
# A folder for Spark's input, at the same path on every machine. Unset: a temporary folder here.
WEBMINE_SPARK_FOLDER: str | None = None
# Further Spark properties, such as {"spark.executor.memory": "8g"}.
WEBMINE_SPARK_PROPERTIES: dict[str, str] = {}
