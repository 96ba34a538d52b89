"""Times ``readdb`` on made-up URL records, and the DMOZ reader on a made-up dump.

python -m benchmarks.inspection [URLS]
"""

from __future__ import annotations

import sys
from pathlib import Path

from benchmarks.measure import WEBMINE, measure, scratch_home
from webmine.store.database import open_database
from webmine.urls.normalize import url_id
from webmine.utils.iterables import batched


def main(count: int) -> None:
    urls = [f"http://host{n % 1000}.example/section/{n}/page.html" for n in range(count)]
    with scratch_home() as config:
        db = open_database(config, create=True)
        for some in batched(enumerate(urls, 1), 10_000):
            db.urls.insert_many(
                {"_id": url_id(url), "url": url, "state": "queued", "depth": 1, "score": 1 / n}
                for n, url in some
            )
        dmoz, out = (Path(config["WEBMINE_HOME"]) / name for name in ("content.rdf", "out"))
        about = f"<d:Description>{'word ' * 40}</d:Description></ExternalPage>\n"
        with dmoz.open("w") as file:
            file.writelines(f'<ExternalPage about="{url}">{about}' for url in urls)
        commands = {
            "readdb --by-host": ["readdb", "--by-host"],
            "readdb --top 10": ["readdb", "--top", "10"],
            "readdb --dump": ["readdb", "--dump", "-o", out],
            "DMOZ, one URL in 100": ["nutch", "dmozparser", dmoz, "-subset", "100"],
        }
        for label, arguments in commands.items():
            cost = measure([*WEBMINE, *arguments])
            print(
                f"{label:22} {count:,} URLs  {cost.seconds:5.1f} s  "
                f"{cost.cpu_seconds:5.1f} CPU s  {cost.peak_bytes / 1e6:4.0f} MB"
            )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1_000_000)
