"""The Spark engine: PageRank and HITS by repeated joins over the Parquet export.

Only DataFrames are used, so the cluster's machines need neither Python nor webmine.
"""

from __future__ import annotations

import math
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow.dataset

from webmine.config import Config
from webmine.errors import UsageError, WebmineError
from webmine.graph.backend import Job, Scored
from webmine.graph.exports.parquet import page_parts, write_parts
from webmine.graph.folding import Folding
from webmine.graph.hits import NO_LINKS, NOT_CONVERGED, NOT_UNIQUE
from webmine.store.database import CrawlDb
from webmine.store.ranks import SCORES, Rank
from webmine.urls.normalize import url_id
from webmine.utils.files import user_path

try:
    from py4j.protocol import Py4JError  # type: ignore[import-untyped]
    from pyspark.errors import PySparkException
    from pyspark.sql import Column, DataFrame, SparkSession, functions
except ImportError:
    raise UsageError("The Spark engine is not installed: pip install 'webmine[spark]'.") from None

_MAX_ROUNDS = 500
# The distance to the limit, summed over all nodes, at which an iteration stops.
_TOLERANCE = 1e-8
_DIFFERENT_LIMITS = 1e-5


@contextmanager
def score_on_spark(db: CrawlDb, config: Config, job: Job) -> Iterator[Scored]:
    if job.options.level != "page":
        raise UsageError("Spark ranks pages only: rank hosts and domains with --engine igraph.")
    with _work_folder(config) as folder, _session(config) as spark:
        folding = Folding.read(db, fold=job.options.fold)
        size, links = write_parts(page_parts(db, job.options, folding, folder, {}), folder)
        if "spark.sql.shuffle.partitions" not in config["WEBMINE_SPARK_PROPERTIES"]:
            spark.conf.set("spark.sql.shuffle.partitions", len([*(folder / "edges").iterdir()]))
        nodes, edges = (spark.read.parquet(f"file:{folder / name}") for name in ("nodes", "edges"))

        keys = job.favourite_keys(folding).tolist()
        jump_to = nodes.where(nodes.id.isin(keys)) if keys else nodes
        found = {row.id for row in jump_to.collect()} if keys else set()
        warnings = job.warn_of_missing(key in found for key in keys)
        scores = [
            edges.groupBy(edges.target.alias("id")).agg(functions.count("*").alias("in_degree"))
        ]
        scores.append(_pagerank(edges, jump_to, job.damping, warnings))
        if links:
            scores += _hits(edges, warnings)
        elif size > 1:
            warnings.append(NO_LINKS)
        _with_scores(nodes, scores).write.parquet(f"file:{folder / 'ranks'}")

        def top(by: str, limit: int) -> list[Rank]:
            ranks = spark.read.parquet(f"file:{folder / 'ranks'}").sort(functions.desc(by), "name")
            return [Rank(*row) for row in (ranks.limit(limit) if limit else ranks).collect()]

        yield Scored(size, links, warnings, folding, top, lambda: _read_ranks(folder / "ranks"))


def _with_scores(nodes: DataFrame, scores: list[DataFrame]) -> DataFrame:
    for some in scores:
        nodes = nodes.join(some, "id", "left")
    absent = {name: functions.lit(0.0) for name in SCORES if name not in nodes.columns}
    return nodes.withColumns(absent).fillna(0).select("name", *SCORES)


def _read_ranks(folder: Path) -> Iterator[tuple[bytes, Rank]]:
    for file in pyarrow.dataset.dataset(folder).get_fragments():
        for batch in file.to_batches():
            for rank in map(Rank, *batch.to_pydict().values()):
                yield url_id(rank.url), rank


def _pagerank(
    edges: DataFrame, jump_to: DataFrame, damping: float, warnings: list[str]
) -> DataFrame:
    shares = edges.groupBy("source").agg((damping / functions.count("*")).alias("share"))
    forward = _arranged(edges.join(shares, "source"), "source")
    jump = functions.lit(1 / max(jump_to.count(), 1))
    start = jump_to.select("id", jump.alias("pagerank"), jump.alias("jump"))

    def spread(ranks: DataFrame) -> DataFrame:
        passed = (ranks.pagerank * forward.share).alias("pagerank")
        return forward.join(ranks, forward.source == ranks.id).select(
            forward.target.alias("id"), passed
        )

    def restore(passed: Column, total: float) -> Column:
        return passed + (1 - total) * functions.col("jump")

    ranks, settled = _iterate(start, ["pagerank"], spread, restore)
    if not settled:
        warnings.append("PageRank had not settled when it was stopped: lower the damping.")
    return ranks.select("id", "pagerank")


def _hits(edges: DataFrame, warnings: list[str]) -> list[DataFrame]:
    """Iterate from equal hubs, and beside that from unequal ones: two limits prove a tie."""
    forward, backward = _arranged(edges, "source"), _arranged(edges, "target")
    columns = ["authority", "rival"]

    def summed(scores: DataFrame) -> DataFrame:
        return scores.groupBy("id").agg(*(functions.sum(name).alias(name) for name in columns))

    def hubs_of(authorities: DataFrame) -> DataFrame:
        linked = backward.join(authorities.withColumnRenamed("id", "target"), "target")
        return summed(linked.withColumnRenamed("source", "id"))

    def spread(authorities: DataFrame) -> DataFrame:
        linking = forward.join(hubs_of(authorities).withColumnRenamed("id", "source"), "source")
        return linking.selectExpr("target AS id", *columns)

    start = edges.selectExpr(
        "target AS id", "1D AS authority", "pmod(source, 1000003) + 1D AS rival"
    )
    scores, settled = _iterate(summed(start), columns, spread, lambda score, total: score / total)
    if not settled:
        warnings.append(NOT_CONVERGED)
    elif _sums(scores, functions.abs(scores.authority - scores.rival))[0] > _DIFFERENT_LIMITS:
        warnings.append(NOT_UNIQUE)
    hubs = hubs_of(scores)
    hub = hubs.authority / _sums(hubs, hubs.authority)[0]
    return [scores.select("id", "authority"), hubs.select("id", hub.alias("hub"))]


def _iterate(
    scores: DataFrame,
    columns: list[str],
    spread: Callable[[DataFrame], DataFrame],
    restore: Callable[[Column, float], Column],
) -> tuple[DataFrame, bool]:
    """Pass *columns* along the links until they settle. Other columns are carried unchanged.

    *spread* gives what each node receives, in any number of rows. *restore* is given a column's
    receipts and their total, and brings the sum back to 1.
    """
    carried = [name for name in scores.columns if name not in ("id", *columns)]
    olds = {name: f"old_{name}" for name in columns}
    last_change = math.inf
    for _ in range(_MAX_ROUNDS):
        # A second join with the scores would square Spark's size estimate in every round, until
        # multiplying it took longer than the work.
        rows = spread(scores).unionByName(scores.withColumnsRenamed(olds), allowMissingColumns=True)
        sums = (functions.sum(name).alias(name) for name in (*columns, *olds.values(), *carried))
        received = rows.groupBy("id").agg(*sums).fillna(0).localCheckpoint(eager=False)
        totals = _sums(received, *(received[name] for name in columns))
        both = received.withColumns(
            {
                name: restore(received[name], total)
                for name, total in zip(columns, totals, strict=True)
            }
        )
        scores = both.drop(*olds.values())
        change = max(
            _sums(both, *(functions.abs(both[new] - both[old]) for new, old in olds.items()))
        )
        # Changes shrink by a steady ratio, so those still to come are a geometric series.
        if change <= _TOLERANCE * max(1 - change / last_change, 1e-4):
            return scores, True
        last_change = change
    return scores, False


def _sums(frame: DataFrame, *columns: Column) -> list[float]:
    return [total or 0.0 for total in frame.agg(*map(functions.sum, columns)).collect()[0]]


def _arranged(edges: DataFrame, key: str) -> DataFrame:
    """Keep the edges sorted for their join, so that each round moves only the scores."""
    return edges.repartition(key).sortWithinPartitions(key).cache()


@contextmanager
def _work_folder(config: Config) -> Iterator[Path]:
    shared, master = config["WEBMINE_SPARK_FOLDER"], config["WEBMINE_SPARK_MASTER"]
    if not shared and not master.startswith("local"):
        raise UsageError(
            f"The machines of {master} must read the graph: set WEBMINE_SPARK_FOLDER to a folder "
            "that they and this one all have at the same path."
        )
    parent = user_path(shared).resolve() if shared else None
    if parent and not parent.is_dir():
        raise UsageError(f"WEBMINE_SPARK_FOLDER ({shared}) is not a folder: create it.")
    with TemporaryDirectory(prefix="webmine-spark-", dir=parent) as name:
        if parent:
            shutil.copymode(parent, name)  # Spark's workers may run as another user.
        yield Path(name)


@contextmanager
def _session(config: Config) -> Iterator[SparkSession]:
    if not (os.environ.get("JAVA_HOME") or shutil.which("java")):
        raise WebmineError("Spark needs Java 17 or later: install it, or set JAVA_HOME.")
    master = config["WEBMINE_SPARK_MASTER"]
    properties = {
        "spark.app.name": "webmine rank",
        "spark.master": master,
        "spark.driver.memory": "2g",
        "spark.log.level": "OFF",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        # Adaptive plans and broadcasts would undo the arrangement of the edges.
        "spark.sql.adaptive.enabled": "false",
        "spark.sql.autoBroadcastJoinThreshold": "-1",
        # Earlier rounds' checkpoints are freed only by garbage collection.
        "spark.cleaner.periodicGC.interval": "1min",
    }
    if master.startswith("local"):
        properties |= dict.fromkeys(("spark.driver.host", "spark.driver.bindAddress"), "127.0.0.1")
    callers_own = SparkSession.getActiveSession()
    spark = None
    try:
        builder = SparkSession.builder.config(map=properties | config["WEBMINE_SPARK_PROPERTIES"])
        spark = callers_own.newSession() if callers_own else builder.getOrCreate()
        yield spark
    except (Py4JError, PySparkException) as error:
        cause = str(getattr(error, "java_exception", error)).strip().splitlines()[0][:300]
        raise WebmineError(
            f"Spark failed ({cause}): check --master and WEBMINE_SPARK_PROPERTIES."
        ) from error
    finally:
        if spark and not callers_own:
            spark.stop()
