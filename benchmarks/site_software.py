"""Crawls real DokuWiki, MediaWiki and WordPress sites on loopback, with default options.

python -m benchmarks.site_software [dokuwiki] [mediawiki] [wordpress] [--without-rules] [--list]

It needs Debian's packages, and changes none of their files:
apt install --no-install-recommends php-cli php-sqlite3 php-mysql php-xml php-mbstring php-intl \\
    dokuwiki mediawiki wordpress wordpress-theme-twentytwentyone mariadb-server
"""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import php_sites
from benchmarks.measure import WEBMINE, scratch_home
from webmine.cli.output import echo, print_table
from webmine.config import Config
from webmine.store.database import open_database
from webmine.store.fetches import iter_fetches
from webmine.store.pages import iter_pages

_SITES = {
    "dokuwiki": php_sites.dokuwiki,
    "mediawiki": php_sites.mediawiki,
    "wordpress": php_sites.wordpress,
    "wordpress-plain": lambda folder: php_sites.wordpress(folder, permalinks=""),
}
_CONTENT_SHARE = 0.9


def crawl(name: str, config: Config, options: argparse.Namespace) -> tuple[list[object], bool]:
    with TemporaryDirectory() as folder, _SITES[name](Path(folder)) as site:
        command = [*WEBMINE, "crawl", site.url, "--name", name, "--delay", "0", "--no-index"]
        command += ["--max-pages", "400", *site.options]
        command += ["-s", "CMS_RULES=false"] * options.without_rules
        env = os.environ | {"WIKI_PASSWORD": php_sites.PASSWORD}
        subprocess.run(command, check=True, env=env, stdout=sys.stderr)
        logins = site.logins()
    db = open_database(config, name)
    pages = list(iter_pages(db))
    fetched = {each.url for each in iter_fetches(db) if each.status == 200}
    content = {page.url for page in pages if site.is_content(page)}
    found = sum(any(word in page.text for page in pages) for word in site.words)
    for url in sorted(fetched - content) if options.list else ():
        echo(f"not content: {url}")
    share = len(content) / len(fetched)
    row = [name, f"{found} of {len(site.words)}", len(fetched), f"{share:.1%}", logins]
    return row, found == len(site.words) and share >= _CONTENT_SHARE


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sites", nargs="*", default=list(_SITES), help=", ".join(_SITES))
    parser.add_argument("--without-rules", action="store_true", help="set CMS_RULES=false")
    parser.add_argument("--list", action="store_true", help="name what is not content")
    options = parser.parse_args()
    with scratch_home() as config:
        rows, passed = zip(*(crawl(name, config, options) for name in options.sites), strict=True)
    print_table(("Site", "Articles found", "Fetched", "Content", "Logins"), rows)
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()
