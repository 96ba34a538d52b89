"""Tells which collections a crawl's own commands read, by MongoDB's profiler.

Tests share a server, and a status page in another test reads every crawl on it. So only a client
that gives the crawl's name as its own is counted.
"""

from webmine.servers import mongo_uri


def named_uri(config):
    return f"{mongo_uri(config)}/?appName={config['WEBMINE_CRAWL']}"


def collections_read(db, **how):
    """Return those that a client with ``named_uri`` has read while the profiler was on."""
    found = db.database["system.profile"].distinct("ns", {"appName": db.name, **how})
    return {each.partition(".")[2] for each in found}
