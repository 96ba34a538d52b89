"""Debian's DokuWiki, MediaWiki and WordPress, filled with articles, under ``php -S``."""

from __future__ import annotations

import getpass
import json
import os
import random
import re
import shutil
import socket
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from hashlib import md5
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from webmine.models import Page

ARTICLES = 60
PASSWORD = "low-tide-at-seven"

_WORDS = [f"walrus{n}x" for n in range(ARTICLES)]
_REQUESTS_A_SESSION = 25


class PhpSite(NamedTuple):
    """A running site. Each of its *words* stands in one article."""

    url: str
    is_content: Callable[[Page], bool]
    options: Sequence[str] = ()
    logins: Callable[[], int] = lambda: 0
    words: Sequence[str] = _WORDS


@contextmanager
def dokuwiki(folder: Path) -> Iterator[PhpSite]:
    """A wiki that guests cannot read, and that ends every session after 25 requests."""
    shutil.copytree("/etc/dokuwiki", conf := folder / "conf")
    for name in ("attic", "cache", "index", "locks", "log", "media", "media_attic", "media_meta"):
        (folder / "data" / name).mkdir(parents=True)
    for name in ("data/meta", "data/tmp", "data/pages/coast", "sessions"):
        (folder / name).mkdir(parents=True)
    settings = f"$conf['useacl'] = 1; $conf['savedir'] = '{folder}/data';"
    (conf / "local.php").write_text(f"<?php {settings}")
    (conf / "acl.auth.php").write_text("*\t@ALL\t0\n*\t@user\t8\ncoast:board\t@user\t0\n")
    digest = md5(PASSWORD.encode()).hexdigest()
    (conf / "users.auth.php").write_text(f"ann:{digest}:Ann:ann@example.org:user\n")
    (folder / "data/pages/start.txt").write_text("[[coast:article0]] [[coast:board]]")
    (folder / "data/pages/coast/board.txt").write_text("For the board alone.")
    for n in range(ARTICLES):
        links = " ".join(f"[[article{each}]]" for each in _linked(n))
        text = f"====== Article {n} ======\n{_text(n)}\n\n===== More =====\n{links}"
        (folder / f"data/pages/coast/article{n}.txt").write_text(text)
    # The login cookie is sealed with the salt, so that must go with PHP's sessions.
    (folder / "first.php").write_text(f"""<?php define('DOKU_CONF', '{conf}/');
        if ($_POST) file_put_contents('{folder}/logins', '.', FILE_APPEND);
        file_put_contents('{folder}/requests', '.', FILE_APPEND);
        if (filesize('{folder}/requests') % {_REQUESTS_A_SESSION} == 0)
            array_map('unlink', glob('{folder}/{{data/meta/_ht,sessions/}}*', GLOB_BRACE));""")
    origin = _free_origin()
    (folder / "wiki.toml").write_text(f"""ignore_robots_meta = ["{origin}"]
        [login."{origin}"]
        page = "/doku.php?do=login"
        fields = {{ u = "ann", p = "$WIKI_PASSWORD" }}""")
    ini = [f"-dauto_prepend_file={folder}/first.php", f"-dsession.save_path={folder}/sessions"]
    with _php(origin, "/usr/share/dokuwiki", *ini):
        yield PhpSite(
            f"{origin}/doku.php?id=start",
            lambda page: re.search(r"\?id=(start|coast:article\d+)$", page.url) is not None,
            ["--config", str(folder / "wiki.toml")],
            lambda: (folder / "logins").stat().st_size,
        )


@contextmanager
def mediawiki(folder: Path) -> Iterator[PhpSite]:
    """Each article has three revisions and a category."""
    origin, root = _free_origin(), "/usr/share/mediawiki"
    config = {"MW_CONFIG_FILE": str(folder / "LocalSettings.php")}
    install = ["--dbtype=sqlite", f"--dbpath={folder}", f"--confpath={folder}", "--scriptpath="]
    install += [f"--server={origin}", f"--pass={PASSWORD}", "Coast", "Ann"]
    _run("php", f"{root}/maintenance/install.php", *install, **config)
    texts = {"Main Page": "[[Article 0]]"} | {
        f"Category:Topic {n}": _text(-n - 1) for n in range(5)
    }
    for n in range(ARTICLES):
        links = " ".join(f"[[Article {each}]]" for each in _linked(n))
        texts[f"Article {n}"] = f"{_text(n)}\n== More ==\n{links} [[Category:Topic {n % 5}]]"
    revision = "<revision><timestamp>209{0}-01-01T00:00:00Z</timestamp><contributor><username>Ann"
    revision += "</username></contributor><text>{1} Edit {0}.</text></revision>"
    pages = (
        f"<page><title>{title}</title>{''.join(revision.format(n, text) for n in range(3))}</page>"
        for title, text in texts.items()
    )
    (dump := folder / "dump.xml").write_text(f"<mediawiki>{''.join(pages)}</mediawiki>")
    _run("php", f"{root}/maintenance/importDump.php", dump, **config)
    article = re.compile(r"/index\.php(/|\?title=)(Main_Page|Article_\d+|Category:Topic_\d)$")
    with _php(origin, root, **config):
        yield PhpSite(f"{origin}/", lambda page: article.search(unquote(page.url)) is not None)


@contextmanager
def wordpress(folder: Path, permalinks: str = "/%postname%/") -> Iterator[PhpSite]:
    """Each post has a category, a tag and two comments."""
    origin, root, data = _free_origin(), folder / "site", f"--datadir={folder}/mysql"
    shutil.copytree("/usr/share/wordpress", root, ignore_dangling_symlinks=True, ignore=_assets)
    constants = {"DB_NAME": "test", "DB_USER": "root", "DB_PASSWORD": "", "WP_HOME": origin}
    constants |= {"DB_HOST": f"localhost:{folder}/socket", "WP_SITEURL": origin}
    constants |= {"WP_DEFAULT_THEME": "twentytwentyone", "DISABLE_WP_CRON": "1"}
    constants |= {"WP_HTTP_BLOCK_EXTERNAL": "1"}
    defines = "".join(f"define('{name}', '{value}');" for name, value in constants.items())
    (root / "wp-config.php").write_text(
        f"<?php {defines} $table_prefix = 'wp_'; require ABSPATH . 'wp-settings.php';"
    )
    (folder / "texts.json").write_text(json.dumps([_text(n) for n in range(ARTICLES)]))
    (folder / "fill.php").write_text(f"""<?php define('WP_INSTALLING', true);
        function wp_mail() {{}}
        require '{root}/wp-load.php'; require ABSPATH . 'wp-admin/includes/upgrade.php';
        wp_install('Coast', 'ann', 'ann@example.org', true, '', '{PASSWORD}');
        update_option('permalink_structure', '{permalinks}'); delete_option('rewrite_rules');
        foreach (json_decode(file_get_contents('{folder}/texts.json')) as $n => $text) {{
            $id = wp_insert_post(['post_title' => "Article $n", 'post_content' => $text,
                'post_status' => 'publish', 'post_author' => 1,
                'post_category' => [wp_create_category('Topic ' . $n % 5)]]);
            wp_set_post_tags($id, 'tag' . $n % 7);
            foreach (['Thanks.', 'Well put.'] as $words)
                wp_insert_comment(['comment_post_ID' => $id, 'comment_content' => $words]);
        }}""")
    own = ["--no-defaults", data, f"--user={getpass.getuser()}"]
    _run("mariadb-install-db", *own)
    server = ["mariadbd", *own, f"--socket={folder}/socket", "--skip-networking"]
    with _running([*server, "--skip-grant-tables"], socket.AF_UNIX, f"{folder}/socket"):
        _run("php", folder / "fill.php")
        tool = re.compile(r"replytocom|wp-login|wp-admin|embed")
        with _php(origin, str(root)):
            yield PhpSite(
                f"{origin}/",
                lambda page: page.content_type == "text/html" and not tool.search(page.url),
            )


def _assets(_: str, names: list[str]) -> list[str]:
    return [name for name in names if name.endswith((".js", ".png", ".jpg", ".gif", ".mo"))]


def _text(n: int) -> str:
    chance = random.Random(n)
    words = ("".join(chance.choices("aeioubdklmnprst", k=6)) for _ in range(120))
    return f"{_WORDS[n] if n >= 0 else ''} {' '.join(words)}.".strip()


def _linked(n: int) -> list[int]:
    return [(3 * n + step) % ARTICLES for step in (1, 2, 3)]


def _free_origin() -> str:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return f"http://127.0.0.1:{probe.getsockname()[1]}"


def _run(*command: str | Path, **env: str) -> None:
    done = subprocess.run(command, env=os.environ | env, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"{command[1]} failed:\n{done.stdout}{done.stderr}")


@contextmanager
def _php(origin: str, root: str, *options: str, **env: str) -> Iterator[None]:
    host = origin.removeprefix("http://")
    command = ["php", "-dopcache.enable_cli=1", *options, "-S", host, "-t", root]
    with _running(command, socket.AF_INET, ("127.0.0.1", int(host.partition(":")[2])), **env):
        yield


@contextmanager
def _running(
    command: list[str], family: int, address: str | tuple[str, int], **env: str
) -> Iterator[None]:
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, env=os.environ | env, stdout=quiet, stderr=quiet) as server:
        try:
            while not _accepts(family, address):
                if server.poll() is not None:
                    raise SystemExit(f"{command[0]} did not start.")
                time.sleep(0.1)
            yield
        finally:
            server.terminate()


def _accepts(family: int, address: str | tuple[str, int]) -> bool:
    with socket.socket(family) as client:
        return client.connect_ex(address) == 0
