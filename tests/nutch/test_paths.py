import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from webmine.errors import UsageError, WebmineError
from webmine.nutch import paths
from webmine.store.database import drop_database


@pytest.fixture
def folder(tmp_path, name):
    return tmp_path / name


def test_a_folder_names_its_crawl_and_namesakes_stay_apart(config, folder, name):
    first = paths.create_crawl(config, folder / "crawldb")
    second = paths.create_crawl(config, folder / "other" / name.upper() / "crawldb")
    assert (first.name, second.name) == (name, f"{name}-2")
    assert paths.open_crawl(config, [folder]).name == name
    with pytest.raises(UsageError, match="name the folders of one crawl"):
        paths.open_crawl(config, [folder / "crawldb", folder / "other" / name.upper()])


def test_namesakes_that_start_at_once_stay_apart(config, tmp_path, name):
    folders = [tmp_path / each / name for each in "abc"]
    with ThreadPoolExecutor() as pool:
        crawls = pool.map(lambda folder: paths.create_crawl(config, folder).name, folders)
    assert sorted(crawls) == [name, f"{name}-2", f"{name}-3"]


def test_a_folder_made_again_is_a_new_crawl(config, folder):
    old = paths.create_crawl(config, folder)
    shutil.rmtree(folder)
    assert paths.create_crawl(config, folder).uid != old.uid


def test_a_folder_may_move_but_a_copy_is_refused(config, folder, tmp_path):
    db = paths.create_crawl(config, folder)
    moved = folder.rename(tmp_path / "moved")
    assert paths.open_crawl(config, [moved]).uid == db.uid
    with pytest.raises(UsageError, match="is a copy of"):
        paths.open_crawl(config, [shutil.copytree(moved, folder)])


def test_a_folder_can_stand_for_an_existing_crawl_once(config, db, tmp_path):
    assert paths.create_crawl(config, tmp_path / "a", db.name).uid == db.uid
    with pytest.raises(UsageError, match="has the folder"):
        paths.create_crawl(config, tmp_path / "b", db.name)


def test_folders_that_lead_nowhere(config, folder, tmp_path):
    drop_database(paths.create_crawl(config, folder))
    with pytest.raises(WebmineError, match="was dropped"):
        paths.open_crawl(config, [folder])
    (folder / paths.MARKER).write_text("[")
    with pytest.raises(UsageError, match="damaged"):
        paths.open_crawl(config, [folder])
    (tmp_path / "real" / "current").mkdir(parents=True)
    with pytest.raises(UsageError, match="Nutch's own data"):
        paths.create_crawl(config, tmp_path / "real")
    with pytest.raises(UsageError, match="no folder"):
        paths.open_crawl(config, [tmp_path / "segments/2*"])
