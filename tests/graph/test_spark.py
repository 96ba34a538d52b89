import pytest

from tests.support.graphs import page, rank_of, store_redirect, url
from tests.support.pages import store_pages
from webmine.errors import UsageError
from webmine.graph import rank
from webmine.graph.hits import NOT_UNIQUE
from webmine.store.ranks import top_ranks

pytestmark = pytest.mark.jvm

pytest.importorskip("pyspark")

# For a few rows, compiling costs more than it saves.
UNCOMPILED = (
    'SPARK_PROPERTIES={"spark.sql.codegen.wholeStage": "false",'
    ' "spark.sql.codegen.factoryMode": "NO_CODEGEN",'
    ' "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"}'
)


def test_spark_stores_the_same_scores_as_igraph(db, config, webmine):
    """Each round is several Spark jobs, so the graph is dense: it settles in few rounds."""
    for host in ("one.example/", "two.example/"):
        everyone = [f"{host}{number}" for number in range(12)]
        store_pages(db, [page(name, *everyone[at % 3 :]) for at, name in enumerate(everyone[:9])])
        store_pages(db, [page(name) for name in everyone[9:]])
    store_pages(db, [page("island"), page("copy", duplicate_of=url("one.example/5"))])
    store_redirect(db, "old", "two.example/1")
    favourites = [url("old"), url("one.example/0"), url("island"), url("absent")]
    expected = rank(db, config, personalize=favourites, top=0, store=False)

    options = [word for each in favourites for word in ("--personalize", each)]
    found = webmine.json(
        "rank", "--engine", "spark", "--master", "local[1]", "-s", UNCOMPILED, *options
    )
    assert (found["nodes"], found["edges"]) == (expected.nodes, expected.edges)
    assert found["warnings"] == expected.warnings
    assert NOT_UNIQUE in found["warnings"]
    assert found["top"] == [each._asdict() for each in top_ranks(db)]
    for each in expected.top:
        assert rank_of(db, each.url) == pytest.approx(each, abs=1e-7)
    assert rank_of(db, url("copy")).url == url("one.example/5")


def test_a_cluster_needs_a_shared_folder(db, config):
    with pytest.raises(UsageError, match="WEBMINE_SPARK_FOLDER"):
        rank(db, config, master="spark://127.0.0.1:7077")
