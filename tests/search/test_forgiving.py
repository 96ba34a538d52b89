"""Words that should match, and what --match auto and --sort date do."""

from datetime import UTC, datetime

import pytest

from tests.support.indexes import indexed, names, page
from webmine.models import Link
from webmine.search import Searcher
from webmine.search.dates import with_other_dates
from webmine.search.query import parse_query
from webmine.search.results import segments

# A query, the text of the page that it must find, and that page's language.
WORDS = [
    ("réserver", "places réservées", "fr"),
    ("reservee", "places réservées", "fr"),
    ("universites", "une université", "fr"),
    ("Hafenmeisterei", "die Hafen\u200bmeisterei", "de"),
    ("wifi", "free Wi-Fi", "en"),
    ("e-mail", "by email", "en"),
    ("helpdesk", "the help desk", "en"),
    ("check list", "a checklist", "en"),
    ("CHEM 101", "take CHEM101", "en"),
    ("PHYS202", "take PHYS 202", "en"),
    ("life-jacket", "wear life-jackets", "en"),
    ("tide table", "call loadTideTable", "en"),
    ("3.12.5", "get v3.12.5", "en"),
    ("1842", "costs £1,842", "en"),
    ("1500", "pour 1 500 €", "fr"),
    ("25,000", "some 25000 visitors", "en"),
    ("--leak-check=full", "pass --leak-check=full", "en"),
    ("ca125dq", "Keswick CA12 5DQ", "en"),
    ("4.9.2026", "am 04.09.2026", "de"),
    ("5.9.2026", "am 5.09.2026", "de"),
    ("山崎", "館長は山\ufa11です", "ja"),
    ("ODwyer", "ask O’Dwyer", "en"),
    ("Fahrplan", "der Winterfahrplan", "de"),
    ("Duesseldorf", "in Düsseldorf", "en"),
    ("Münster", "in Muenster", "en"),
    ("\u0643تاب", "\u06a9تاب", "ur"),
    ("1403", "سال ۱۴۰۳", "fa"),
    ("ספרייה", "הספרייה", "he"),
    ("🦭", "look🦭!", "en"),
]
STAFF = """Desk\t01632 960111 / 01632 960222 (24 hours)
Anna\t020 7946 0958
Ben\t+44 (0)7700 900123
ISBN 978-0-319-24243-8, IBAN DE89 3704 0044 0532 0130 00, order 2023-0001-2345
Cologne\t0221- 334455, Hamburg\t040/ 428 28 111, Moscow\t+7 (495) 739-70-00
Night\t(01632)\u00a0960333, paid 21 500 000 on 11.03.2024"""
MENU = "Library hours\nParking"


def dated(name, title, year):
    return page(name, f"{title}. Agreed.", title=title, published=datetime(year, 6, 1, tzinfo=UTC))


@pytest.fixture(scope="module")
def searcher():
    pages = [page(f"w{at}", text, language=code) for at, (_, text, code) in enumerate(WORDS)]
    pages += [
        page("hours", "The library is closed on Sundays.", title="Library hours"),
        page("rooms", "Six halls.", title="Accommodation", full_text=f"{MENU}\nSix halls."),
        page("reset", "Choose a new password.", title="Reset your password"),
        page("feed", "Password password.", title="Password", content_type="application/rss+xml"),
        page("told", "Body.", description="All about cormorants."),
        page("crypt", "Zur Verschlüsselung.", language="de"),
        page("ja", "これは新しいパッケージです。", language="ja"),
        page("returns", "本の返却はカウンターへ。駐車場は40台です。", language="ja"),
        page("closed", "休館日は月曜日です。", language="ja"),
        page("asked", "締め切りはいつですか。", language="ja"),
        page("crab", "かにの料理。", language="ja"),
        page("meat", "肉の料理。", language="ja"),
        page("tr", "Kurs bu fiyata dahil.", language="tr"),
        page("ru", "Записаться на прием. Хор: мы.", language="ru"),
        page("fr", "Service Urbanisme.", language="fr"),
        page("benefit", "Wohngeld hilft. Den Antrag stellen Sie online.", language="de"),
        page("gifts", "Gift cards for stoves. She sends them.", title="Gift cards"),
        page("staff", STAFF),
        page("bus", "Ein Reisebus.", language="de"),
        page("mensa", "Mensa: Essen heute.", title="Mensa", language="de"),
        page("canteen", "Die Mensa.", title="Die Mensa"),
        page("uk", "Новий документ.", language="uk"),
        page("oslo", "Ring +4722334455, or 020 7946 0333/ 24 hours."),
        page("kim", "Dr Kim Smith teaches law.", title="Kim Smith"),
        page("smith", "John Smith. Smith teaches maths. Smith.", title="Smith"),
        page("shop", "We sell a T-shirt and mugs and many other things on the square."),
        page("shirt", "The shirt of Nessus. A shirt.", title="Shirt"),
        page("where", "受付はどこですか。", language="ja"),
        page("core", "The core."),
        page("slip", "debain gpm managment"),
        *(page(f"d{number}", "debian package management") for number in range(12)),
        dated("2019", "Term dates 2019", 2019),
        dated("2026", "Term dates 2026/27", 2026),
        page("undated", "The term and its dates."),
    ]
    with indexed(pages) as config:
        yield Searcher(config)


@pytest.mark.parametrize("match", ["all", "auto"])
@pytest.mark.parametrize(("query", "text", "language"), WORDS)
def test_words_match_as_people_expect(searcher, match, query, text, language):
    hit = searcher.search(query, match).hits[0]
    assert (hit.snippet, hit.language) == (text, language)
    assert hit.highlights


def test_a_description_is_searched_and_shown(searcher):
    [hit] = searcher.search("cormorant").hits
    assert (hit.snippet, hit.highlights) == ("All about cormorants.", [(10, 20)])


def test_a_highlight_covers_a_whole_japanese_word(searcher):
    [hit] = searcher.search("パッケージ").hits
    assert [piece for piece, lit in segments(hit.snippet, hit.highlights) if lit] == ["パッケージ"]


@pytest.mark.parametrize(
    ("query", "suggestion"),
    [
        ("Verschlüselung", "Verschlüsselung"),
        ("packge managment", "package management"),
        ("debain", "debian"),
        ("gym", None),
    ],
)
def test_suggestions_are_real_spellings(searcher, query, suggestion):
    assert searcher.search(query).suggestion == suggestion


@pytest.mark.parametrize(
    ("query", "first", "searched"),
    [
        ("when does the library close", "hours", None),
        ("libary hours", "hours", "library hours"),
        ("accom", "rooms", "accom*"),
        ("accom. halls?", "rooms", "accom*. halls?"),
        ("WHEN DOES THE LIBRARY CLOSE", "hours", None),
        ("WHEN DOES THE LIBRARY CLOSE lang:en", "hours", None),
        ("WHEN DOES THE LIBARY CLOSE", "hours", "WHEN DOES THE library CLOSE"),
        ("forgot password", "reset", None),
        ("wohngeldantrag", "benefit", "wohngeld antrag"),
        ("fiyatları", "tr", "fiyat*"),
        ("ghbtv", "ru", "прием"),
        ("ghbtv? lang:ru", "ru", "прием? lang:ru"),
        ("{jh", "ru", "хор"),
        ("Kim Smith", "kim", None),
        ("документами", "uk", "документ*"),
        ("l´urbanisme", "fr", None),
        ("22334455", "oslo", "4722334455"),
        ("02079460333", "oslo", "020-7946-0333"),
        ("t-shirt", "shop", None),
        ("0221334455", "staff", "0221-334455"),
        ("04042828111", "staff", "040-428-28-111"),
        ("01632960333", "staff", "01632-960333"),
        ("84957397000", "staff", "7-495-739-70-00"),
        ("011442079460958", "staff", "020-7946-0958"),
        ("79460958", "staff", "020-7946-0958"),
        ("где можно записаться на прием", "ru", None),
        ("l'urbanisme", "fr", None),
        ("+44 1632 960111", "staff", "01632-960111"),
        ("+44 020 7946 0958", "staff", "020-7946-0958"),
        ("020 7946 0958", "staff", None),
        ("01632960111", "staff", "01632-960111"),
        ("giftcard", "gifts", "gift card"),
        ("ぱっけーじ", "ja", "パッケージ"),
        ("02079460958", "staff", "020-7946-0958"),
        ("anna +44 (0)20 7946 0958", "staff", "anna 020-7946-0958"),
        ("07700 900123", "staff", "44-0-7700-900123"),
        ("9780319242438", "staff", "978-0-319-24243-8"),
        ("DE89370400440532013000", "staff", "3704-0044-0532-0130-00"),
        ("term dates", "2026", None),
        ("term dates 2019", "2019", None),
    ],
)
def test_auto_finds_the_page_and_says_how(searcher, query, first, searched):
    results = searcher.search(query, "auto", explain=True)
    assert (names(results)[0], results.searched) == (first, searched)
    assert bool(searched or "forgot" in query) == any(n.kind == "widened" for n in results.notes)
    best = results.hits[0]
    assert sum(factor.value for factor in best.explanation) == pytest.approx(best.score)
    assert searcher.explain(query, best.url, "auto") == best


@pytest.mark.parametrize(
    ("query", "first"),
    [("返却方法", "returns"), ("返却したい", "returns"), ("休館日はいつですか", "closed")],
)
def test_auto_finds_the_words_within_a_japanese_question(searcher, query, first):
    assert names(searcher.search(query, "auto")) == [first]


def test_a_word_in_hiragana_is_not_taken_for_grammar(searcher):
    assert names(searcher.search("かに料理", "auto"))[0] == "crab"


@pytest.mark.parametrize("query", ["halls score", "halls deposit refund"])
def test_one_known_word_is_enough_and_a_short_other_is_not_respelled(searcher, query):
    results = searcher.search(query, "auto")
    assert (names(results), results.searched) == (["rooms"], None)


def test_auto_says_that_it_took_a_joined_word_apart(searcher):
    results = searcher.search("sundays/closed", "auto")
    assert (names(results), [note.kind for note in results.notes]) == (["hours"], ["widened"])


def test_a_compound_that_no_page_has_loses_its_small_word(searcher):
    results = searcher.search("re-choose", "auto")
    assert (names(results), [note.kind for note in results.notes]) == (["reset"], ["widened"])


def test_a_page_in_another_language_makes_no_article_a_required_word(searcher):
    assert set(names(searcher.search("die Mensa", "auto"))) == {"mensa", "canteen"}


def test_auto_is_silent_where_the_best_page_has_all_the_words(searcher):
    results = searcher.search("駐車場", "auto")
    assert (names(results), results.notes) == (["returns"], [])


@pytest.mark.parametrize(
    "query",
    [
        "202400012345",
        "02079460959",
        "03079460958",
        "gloves",
        "lends",
        "プリンター",
        "giftstaff",
        "hallstand",
        "Reisepass",
        "01.03.2024",
        "1500000",
        "vs",
        "PDFはどこですか",
    ],
)
def test_auto_does_not_take_another_word_or_number(searcher, query):
    assert searcher.search(query, "auto").total == 0


@pytest.mark.parametrize(
    "query",
    [
        *('"libary hours"', "title:libary", "library -hours", "library lang:de", "xyzzy plugh"),
        *('"02079460958"', '"anna 02079460958"', '"ぱっけーじ"', "title:giftcard"),
        *("anna 9 -020 02079460958", "-(anna 12) 02079460958"),
    ],
)
def test_auto_keeps_quotes_exclusions_and_fields_strict(searcher, query):
    assert searcher.search(query, "auto").total == 0


def test_a_long_number_is_not_relaxed_but_a_row_of_years_is():
    filler = " The ford is closed in winter." * 30
    pages = [
        page("right", f"Call 020 7946 0123.{filler}"),
        page("other", "Call 020 7946 0999 or 020 7946 0998.", title="Office 020 7946 0999"),
        page("report", "The annual report of 2023.", title="Annual report 2023"),
        page("notes", f"An annual report, 2023 2024.{filler}"),
        *(page(f"x{number}", "The ford.") for number in range(20)),
    ]
    with indexed(pages) as config:
        search = Searcher(config).search
        for query in ("020 7946 0123", "020 7946 0123 lang:en", "call 020 7946 0123?"):
            assert names(search(query, "auto")) == ["right"], query
        assert names(search("annual report 2023 2024", "auto"))[0] == "report"


@pytest.fixture(scope="module")
def manual():
    filler = " It returns nothing." * 60
    listed = "Kettle.boil Kettle.set_heat Kettle::pour home.Kettle.boil Kettle.toml Kettle.com"
    listed += " Kettle.md kettle.service Kettle.html#boil Kettle3.2"
    pages = [
        page("index", f"{listed}.{filler}", title="Index"),
        page(
            "class",
            f"Kettle, in home.{filler} boil, pour, set_heat, toml, com, md, service, html, 2.",
            title="Kettle (Home API 3)",
        ),
        page("other", "A kettle can boil and pour. Boil, pour.", title="KettleStand (Home API 3)"),
        *(page(f"x{number}", filler) for number in range(20)),
    ]
    with indexed(pages) as config:
        yield Searcher(config)


@pytest.mark.parametrize(
    "query",
    [
        *("Kettle.boil", "Kettle.boil()", "home.Kettle.boil", "kettle.set_heat", "Kettle::pour"),
        *("Kettle#pour", "kettle->pour", "what is Kettle.boil?", "Kettle.boil lang:en"),
    ],
)
def test_auto_finds_the_page_that_documents_a_member(manual, query):
    results = manual.search(query, "auto", explain=True)
    assert (names(results)[0], "index" in names(results)) == ("class", True)
    assert [note.kind for note in results.notes] == ["widened"]
    best = results.hits[0]
    assert sum(factor.value for factor in best.explanation) == pytest.approx(best.score)
    assert names(manual.search(query.removeprefix("what is "))) == ["index"]


@pytest.mark.parametrize(
    "query",
    [
        *('"Kettle.boil"', "Kettle.toml", "Kettle.com", "Kettle.md", "kettle.service"),
        *("Kettle.html#boil", "Kettle3.2"),
    ],
)
def test_auto_leaves_quotes_files_hosts_and_versions_whole(manual, query):
    assert names(manual.search(query, "auto")) == ["index"]


def test_a_class_in_a_package_goes_before_the_package():
    pages = [
        page("package", "Kettle, Stove. Use org.home.Kettle.", title="home (API)"),
        page("class", "Package org.home. Class Kettle.", title="Kettle (API)"),
        page("uses", "Classes that use org.home.Kettle.", title="Uses of class org.home.Kettle"),
    ]
    with indexed(pages) as config:
        search = Searcher(config).search
        assert names(search("org.home.Kettle", "auto"))[0] == "class"
        assert names(search("uses of class org.home.Kettle", "auto"))[0] == "uses"


def test_a_class_is_found_in_its_module_and_a_method_in_its_class():
    filler = " Nothing of note." * 20
    pages = [
        page("index", "Stove.Light, kitchen.Kettle", title="Index"),
        page("module", f"The kitchen module.{filler} class Kettle", title="kitchen: Tools to cook"),
        page("class", f"Class Stove.{filler} Light makes fire.", title="Stove"),
    ]
    with indexed(pages) as config:
        search = Searcher(config).search
        assert names(search("kitchen.Kettle", "auto"))[0] == "module"
        assert "class" in names(search("Stove.Light", "auto"))


def test_auto_finds_a_word_that_only_a_comment_has():
    pages = [page(n, "The ferry starts here.", full_text="Parking\nKiosk") for n in range(20)]
    pages += [
        page(
            "ticket",
            "Slow index.",
            full_text="Slow index.\nUse more shards. Kiosk is next.\nCanteen",
        ),
        page("kiosk", "The kiosk."),
        page("reply", "Hm.", full_text="Hm.\nCat\nThe catalogue is mended in 3.12.5 now."),
        page(
            "zh",
            "你好。",
            full_text="你好。\n请先重建数据库。\n请立即登录！",
            language="zh",
        ),
    ]
    with indexed(pages) as config:
        search = Searcher(config).search
        found = search("index shards", "auto")
        assert (names(found), found.notes) == (["ticket"], [])
        assert search("shards").suggestion is None
        assert names(search("kiosk", "auto")) == ["kiosk"]
        assert not search("parking", "auto").hits
        assert not search("canteen", "auto").hits
        assert search("cat", "auto").notes
        assert names(search("3.12.5", "auto")) == ["reply"]
        assert names(search("数据库", "auto")) == ["zh"]
        assert not search("登录", "auto").hits


def test_auto_finds_a_comments_words_in_all_their_forms():
    comments = {
        "réserver": "Les places sont réservées pour toute la semaine.",
        "accommod*": "The accommodation there was very good indeed.",
        "help desk": "Please ask the helpdesk about that next time.",
        "3.12.5": "That is mended in v3.12.5 as of now.",
        "1,842": "It cost me 1842 pounds in the end.",
    }
    pages = [page(f"other{n}", "The ferry starts here.") for n in range(20)]
    pages += [
        page(n, "Hm.", full_text=f"Home\nC++ menu\nHm.\n{line}", language="en" if n else "fr")
        for n, line in enumerate(comments.values())
    ]
    with indexed(pages) as config:
        for n, query in enumerate(comments):
            assert names(Searcher(config).search(query, "auto")) == [str(n)], query


def test_auto_reads_a_function_with_its_module_and_arity():
    pages = [page("maps", "get(Key, Map)", title="maps"), page("guide", "Call maps:get/3.")]
    with indexed([*pages, *(page(n, "Other text.") for n in range(9))]) as config:
        for query in ("maps:get", "maps:get/3"):
            found = Searcher(config).search(query, "auto", explain=True)
            assert names(found)[0] == "maps"
            assert "owner" in [each.name for each in found.hits[0].explanation]


def test_auto_does_not_match_in_menus(searcher):
    assert names(searcher.search("library hours")) == ["hours", "rooms"]
    assert names(searcher.search("library hours", "auto")) == ["hours"]
    assert "only in their menus" in searcher.search("parking", "auto").notes[0].text


def test_a_tags_bare_page_follows_the_post_that_it_lists():
    pages = [
        page("tags/garlic/", "garlic\nPlanting garlic in autumn", title="garlic", teaser_share=1.0),
        page("post", "Plant garlic in a sunny bed, two inches deep.", title="Planting garlic"),
        page(
            "category/boots/",
            "Boots\n" + "Wading boots, green, £40\n" * 9,
            title="Boots",
            teaser_share=1.0,
        ),
        page("waders", "These boots reach the knee.", title="Wading boots"),
    ]
    with indexed(pages) as config:
        search = Searcher(config).search
        assert names(search("garlic", "auto"))[0] == "post"
        assert "category" in search("boots", "auto").hits[0].url


def test_auto_lets_small_words_score_if_a_title_has_them():
    pages = [
        page("if", "Let it match, or let it be.", title="if let"),
        page("while", "It loops.", title="while let"),
        page("guide", "What follows is ownership in brief.", title="What is ownership?"),
        page("index", "Ownership rules, and more ownership.", title="Ownership"),
    ]
    with indexed(pages) as config:
        search = Searcher(config).search
        assert names(search("while let", "auto")) == ["while", "if"]
        assert names(search("what is ownership", "auto")) == ["guide", "index"]
        assert names(search("where is ownership", "auto")) == ["index", "guide"]
        assert names(search("what is let", "auto")) == names(search("let", "auto"))


def test_auto_reads_a_minus_before_one_letter_as_an_option():
    pages = [page("clean", "Give -n for a dry run.", title="git clean"), page("gc", "git clean up")]
    with indexed(pages) as config:
        search = Searcher(config).search
        assert names(results := search("git clean -n", "auto")) == ["clean"]
        assert "option" in results.notes[0].text
        assert names(search("how do I git clean -n?", "auto")) == ["clean"]
        assert not search('"give -n for"', "auto").notes
        # No page has such an option, so the letter is left out.
        assert names(search("git clean -a", "auto")) == ["gc"]
        assert names(search("git clean -n")) == names(search("git clean -dry", "auto")) == ["gc"]


@pytest.mark.parametrize(
    ("text", "queries"),
    [
        ("圖書館的軟體與網路設定。", ("图书馆", "软件", "如何修改网络设置", "网路 -咖啡")),
        ("图书馆的软件与网络设置。", ("圖書館", "軟體", "如何修改網路設定", "網絡 -咖啡")),
    ],
)
def test_auto_finds_chinese_in_the_other_script(text, queries):
    pages = [page("library", text, language="zh"), page("cafe", "咖啡和茶。", language="zh")]
    with indexed(pages) as config:
        search = Searcher(config).search
        for query in queries:
            found = search(query, "auto")
            assert names(found) == ["library"]
            assert found.searched not in (None, query)
        assert search(text[:3], "auto").searched is None
        assert not search(f'"{queries[0]}"', "auto").hits


def test_auto_converts_to_the_usual_chinese_word():
    pages = [page(n, "管理界面，网络和软件。", language="zh") for n in range(3)]
    pages += [page("stray", "咖啡店有网路、软件和猫。", title="图书馆", language="zh")]
    with indexed(pages) as config:
        search = Searcher(config).search
        assert search("網路", "auto").searched == "网络"
        assert search("管理介面", "auto").searched == "管理界面"
        for query in ("圖書館", "貓", "軟體 -網絡", "图书館"):
            assert names(search(query, "auto")) == ["stray"], query


def test_auto_leaves_japanese_as_it_is_beside_chinese():
    pages = [
        page("ja", "図書館の開館の時間は九時です。", language="ja"),
        page("zh", "图书馆开馆时间是九点，计划不变。", language="zh"),
    ]
    with indexed(pages) as config:
        for query in ("開館時間", "開館時間は何時ですか", "開館 時間 計劃 lang:ja"):
            found = Searcher(config).search(query, "auto")
            assert (names(found), found.searched) == (["ja"], None), query
        assert names(Searcher(config).search("圖書館開館時間", "auto")) == ["zh"]


def test_auto_keeps_the_script_of_a_page_that_has_a_particle_between_the_words():
    pages = [
        page("traditional", "圖書館的開放時間是九點。", language="zh"),
        page("simplified", "图书馆开放时间是九点。", language="zh"),
    ]
    with indexed(pages) as config:
        assert names(Searcher(config).search("圖書館開放時間", "auto")) == ["traditional"]


def test_auto_converts_to_the_chinese_that_a_page_has_whole():
    pages = [page(n, "裝置和檔案，處置檔名。", language="zh") for n in range(3)]
    with indexed([*pages, page("whole", "設備文件。", language="zh")]) as config:
        assert names(Searcher(config).search("设备文件", "auto")) == ["whole"]


def test_auto_drops_korean_particles_and_question_words():
    pages = [
        page("backup", "설치 전에 백업을 하십시오.", title="백업", language="ko"),
        page("mount", "암호화 볼륨 마운트하기", title="볼륨", language="ko"),
        page("skin", "피부 관리 안내.", title="피부", language="ko"),
        page("clinic", "이층에 피부과 있습니다.", title="피부과 안내", language="ko"),
        page("notice", "관리하기 " + "오늘 날씨 " * 40, language="ko"),
        page("care", "관리 안내.", title="관리", language="ko"),
        page("other", "암호화된 디스크는 어떻게 하나요? 볼륨을 마운트.", language="ko"),
    ]
    with indexed(pages) as config:
        search = Searcher(config).search
        assert names(search("백업은 어떻게 하나요", "auto")) == ["backup"]
        assert names(search("암호화된 볼륨을 마운트", "auto"))[0] == "mount"
        assert names(search('"볼륨을" 마운트', "auto")) == ["other"]
        assert not search("백업은").hits
        for query in ("피부과", "피부과 lang:ko", "site:site.example 피부과"):
            assert names(search(query, "auto")) == ["clinic"]
        found = search("관리하기", "auto")
        assert (names(found)[0], found.notes) == ("care", [])


def test_words_in_another_script_than_their_pages_are_stemmed():
    pages = [
        page("en", "Mostly English.", title="Рекомендуемые схемы"),
        page("ru", "Почти всё по-русски: installing packages.", language="ru"),
    ]
    for each, query in zip(pages, ("рекомендуемая схема", "install package"), strict=True):
        with indexed([each]) as config:
            assert Searcher(config).search(query).total == 1


def test_an_option_is_one_that_the_page_shows_as_such():
    pages = [
        page("cpp", "To compile C++ without linking, give -c.", title="g++"),
        page("c", "Vitamin C is in:\n-Citrus fruit", title="Vitamin C"),
        page("tar", "Unpack it with tar -xzf, where x means extract.", title="tar"),
        page("d", "Vitamin D is made in the sun.", title="Vitamin D"),
    ]
    with indexed(pages) as config:
        search = Searcher(config).search
        for query in ("compile C++ -c", "compile -c -x"):
            assert names(search(query, "auto")) == ["cpp"]
        assert names(search("tar -x", "auto")) == ["tar"]
        assert names(search("vitamin -C", "auto")) == ["d"]


def test_a_numbered_title_is_not_the_first_of_a_series():
    pages = [
        page(title, "Fill it in.", title=title, published=datetime(year, 1, 1, tzinfo=UTC))
        for year, title in ((2019, "Form 10"), (2025, "Form 10-2"))
    ]
    with indexed([*pages, *(page(f"p{n}", "Beds.") for n in range(9))]) as config:
        assert Searcher(config).search("form 10", "auto").hits[0].title == "Form 10"


def test_a_version_finds_its_own_notes_and_not_a_newer_ones():
    versions = ["1.7.3", "1.3.7", "3.1.7", "2.0.4", "4.5.6"]
    pages = [
        page(
            each,
            "Fixes.",
            title=f"Notes for {each}",
            published=datetime(2020 + n, 1, 1, tzinfo=UTC),
        )
        for n, each in enumerate(versions)
    ]
    pages[1].text = pages[2].text = pages[1].full_text = pages[2].full_text = "Fixes 1.7.3."
    pages.append(page("all", " ".join(versions * 3), title="Releases"))
    with indexed(pages) as config:
        for query in ("1.7.3", "notes for 1.7.3", "notes 1.7.3"):
            assert names(Searcher(config).search(query, "auto"))[0] == "1.7.3"


def test_a_title_of_words_that_every_title_has_still_finds_its_page():
    def notes(name, headline, text):
        return page(name, text, title=f"{headline} — Tide 3.2 manual", headline=headline)

    versions = [f"1.{n}" for n in range(120)]
    pages = [notes(each, f"Tide {each} release notes", "Tide release notes.") for each in versions]
    pages += [
        notes("3.2", "Tide 3.2 release notes", "Much has changed. " * 200),
        notes("all", "Release notes", " ".join(f"Tide {e} release notes" for e in versions)),
        notes("formed", "7.1. How is Tide released?", "In steps. " * 200),
    ]
    with indexed(pages) as config:
        search = Searcher(config).search
        for match in ("all", "auto"):
            assert names(search("tide 3.2 release notes", match))[0] == "3.2"
        [hit] = search("how is tide released", "auto", limit=1, explain=True).hits
        assert hit.url == pages[-1].url
        assert "rare title" in [each.name for each in hit.explanation]
        assert sum(each.value for each in hit.explanation) == pytest.approx(hit.score)


def test_the_newest_of_a_series_leads_though_the_first_has_no_year():
    titles = {2019: "Open Day", 2025: "Open Day 2025", 2026: "Open Day 2026"}
    pages = [
        page(f"{year}", "Come to our open day.", title=f"{title} | Harbour Club", headline=title)
        for year, title in titles.items()
    ]
    for each, year in zip(pages, titles, strict=True):
        each.published = datetime(year, 1, 1, tzinfo=UTC)
    with indexed([*pages, *(page(f"p{n}", f"Bed {n}.") for n in range(9))]) as config:
        assert names(Searcher(config).search("open day", "auto"))[0] == "2026"


def test_a_heading_of_the_sites_template_lifts_no_page_over_the_answer():
    text = "A stout boot for wet ground, in green.\nReturns\nSee customer care."
    pages = [page(f"boot{n}", f"{text} Size {n}.", headings=["Returns"]) for n in range(12)]
    pages.append(page("care", "Returns are free. Post returns to us. Returns take a week."))
    with indexed(pages) as config:
        assert names(Searcher(config).search("returns", "auto"))[0] == "care"


def test_an_error_code_is_no_member_of_a_class():
    pages = [page("checks", "admin.E108 is raised."), page("admin", "Admin.", title="Admin site")]
    with indexed(pages) as config:
        assert names(Searcher(config).search("admin.E108", "auto")) == ["checks"]


@pytest.mark.parametrize("query", ["how do I renew a book", "Renew book"])
def test_a_section_that_is_headed_by_the_query_lifts_a_long_page(query):
    headings = ["3. How do I renew a book?", *(f"Question {n}" for n in range(9))]
    pages = [
        page("faq", "\n".join(f"{each}\nAsk at the desk." for each in headings), headings=headings),
        page("news", "Readers who renew a book late pay more this year, as the board has said."),
    ]
    with indexed(pages) as config:
        hits = Searcher(config).search(query, "auto", explain=True).hits
    assert hits[0].url.endswith("faq")
    assert ["section" in [f.name for f in hit.explanation] for hit in hits] == [True, False]


def test_auto_finds_a_post_by_its_own_tags():
    pages = [
        page("post", "Hens need a run.", tags=["Poultry"], full_text="Hens need a run.\nPoultry"),
        page("other", "Leeks.", tags=["Beds"], full_text="Leeks.\nBeds\nAll tags: Poultry, Beds"),
    ]
    with indexed(pages) as config:
        assert names(Searcher(config).search("poultry", "auto")) == ["post"]


def test_auto_finds_an_authors_posts_by_their_bylines():
    pages = [
        page("post", "Hens need a run.", author="Ida Nair", full_text="Ida Nair\nHens need a run."),
        page("other", "Leeks.", author="Tom Lee", full_text="Tom Lee\nLeeks.\nMore by Ida Nair"),
        page("unsigned", "Kale.", author="Ida Nair"),
        page("people", "Our secretary is Ida Nair, who keeps the list.", title="Ida Nair"),
    ]
    with indexed(pages) as config:
        results = Searcher(config).search("ida nair", "auto")
    assert names(results) == ["people", "post"]
    assert results.hits[1].snippet == "Ida Nair"


def test_a_page_about_the_key_word_beats_one_that_has_more_of_the_words_by_chance():
    filler = [page(n, f"Get your {n} seeds early.") for n in range(12)]
    pages = [
        page("slugs", "Slugs dislike grit. Pick slugs at night.", title="Slugs: what works"),
        page("news", f"Get compost here. {'The hut is open. ' * 40} No slugs were seen."),
    ]
    with indexed(pages + filler) as config:
        assert names(Searcher(config).search("how do I get rid of slugs", "auto"))[0] == "slugs"


def test_caddys_folder_listing_ranks_as_a_listing():
    folder = page("site.example/tides/", "/tides/\n1 directory 2 files\ntides.txt", title="tides")
    with indexed([folder, page("table", "The tides of May.", title="Tides in May")]) as config:
        assert names(Searcher(config).search("tides")) == ["table", "tides/"]


def test_auto_explains_a_query_that_only_excludes(searcher):
    assert [note.kind for note in searcher.search("-Wall", "auto").notes] == ["query"]
    assert not searcher.search("library -Wall", "auto").notes
    assert not searcher.search("-lang:de", "auto").notes


def test_a_snippet_near_the_end_starts_earlier_and_keeps_rows_apart(searcher):
    [hit] = searcher.search("paid night").hits
    assert hit.snippet.startswith("ISBN 978")
    assert "2023-0001-2345 · Cologne" in hit.snippet
    assert [piece for piece, lit in segments(hit.snippet, hit.highlights) if lit] == [
        "Night",
        "paid",
    ]


def test_highlights_follow_the_mark_between_two_rows():
    with indexed([page("staff", "\n".join(STAFF.splitlines()[1:4]))]) as config:
        [hit] = Searcher(config).search("iban order").hits
    assert hit.snippet.startswith("Ben +44 (0)7700 900123 · ISBN")
    lit = [piece for piece, is_lit in segments(hit.snippet, hit.highlights) if is_lit]
    assert lit == ["IBAN", "order"]


@pytest.mark.parametrize(
    ("text", "between"),
    [
        ("The trustees of the harbour say that its annual\nreport is “due.”\nRead it.", " "),
        ("Annual prices\niPhone 500\niPad 300", " · "),
    ],
)
def test_a_snippet_joins_wrapped_lines_but_not_rows(text, between):
    with indexed([page("law", text)]) as config:
        [hit] = Searcher(config).search("annual").hits
    assert hit.snippet == text.replace("\n", between)


def test_a_snippet_has_one_bullet_between_the_items_of_a_word_list():
    with indexed([page("leave", "Annual leave\n· Full time\n· Part time")]) as config:
        [hit] = Searcher(config).search("annual part").hits
    assert hit.snippet == "Annual leave · Full time · Part time"
    assert [hit.snippet[start:end] for start, end in hit.highlights] == ["Annual", "Part"]


@pytest.mark.parametrize("rival", ["Rabbits are fond of hay.", "Get a rabbit card."])
def test_words_that_a_link_has_are_not_respelled(rival):
    others = [f"Fish are fed daily. Use your card. Aisle {n}." for n in range(20)]
    pages = [
        page("sheet", "Bunnies need company. " * 30),
        page("rival", rival, title=rival),
        page("index", "Welcome.", links=[Link(page("sheet").url, ("Our rabbit care sheet",))]),
        *(page(n, text) for n, text in enumerate(others)),
    ]
    with indexed(pages, ranked=True) as config:
        assert names(Searcher(config).search("rabbit care", "auto"))[0] == "sheet"


def test_a_word_that_pages_have_is_not_respelled_as_a_stop_word():
    pages = [
        page("sheet", "Rabbit care. " + "Bunnies need company. " * 30),
        page("rival", "Rabbits are fond of hay.", title="Rabbits are fond of hay"),
        *(page(n, f"Fish are fed daily. Aisle {n}.") for n in range(20)),
    ]
    with indexed(pages) as config:
        assert Searcher(config).search("rabbit care", "auto").searched is None


def test_a_feed_follows_the_pages(searcher):
    assert names(searcher.search("password")) == ["reset", "feed"]


def test_sorting_by_date_puts_undated_pages_last(searcher):
    assert names(searcher.search("term", sort="date")) == ["2026", "2019", "undated"]


@pytest.mark.parametrize(
    ("query", "said"),
    [
        ("accom", "accommodation, and for other words that start with accom"),
        ("libary hour*", "library hour*"),
    ],
)
def test_auto_names_a_completed_word_in_full(searcher, query, said):
    assert searcher.search(query, "auto").notes[0].text == f"Showing results for {said}."


def test_only_words_that_stand_side_by_side_are_joined():
    with indexed([page("rug", "a carpet")]) as config:
        search = Searcher(config).search
        assert search("car pet").total == search("car pet", "any").total == 1
        assert search("car OR pet").total == search("car -van pet").total == 0


def test_a_class_may_have_the_name_of_a_field():
    pages = [page("a", "Call Url::parse or Date::parse."), page("parse", "Nothing here.")]
    with indexed(pages) as config:
        for query in ("Url::parse", "Date::parse"):
            assert names(Searcher(config).search(query)) == ["a"]


@pytest.mark.parametrize("query", ["Dr.Smith", "Dr.smith", "Partner.Smith"])
def test_a_missing_space_makes_no_qualified_name(query):
    pages = [
        page("smith", "Ask for our partner Dr. Smith.", title="Our partner Dr. Smith"),
        page("jones", "Her partner is Tom Smith.", title="Dr. Jones"),
        page("firms", "Ask Tom Smith.", title="Partner firms"),
    ]
    with indexed(pages) as config:
        assert names(Searcher(config).search(query, "auto"))[0] == "smith"


def test_the_page_of_a_class_is_a_candidate_among_many_that_use_it():
    pages = [
        page(f"use{n}", "Kettle boil. " * 2 + "Nothing. " * 9, title="Uses") for n in range(30)
    ]
    pages.append(page("class", "It can boil." + " Nothing." * 60, title="Kettle (Home API 3 A B)"))
    pages += [page(f"x{n}", "Nothing.") for n in range(200)]
    with indexed(pages) as config:
        few = Searcher(config.replace(WEBMINE_SEARCH_CANDIDATES=9))
        assert names(few.search("Kettle.boil", "auto", limit=1)) == ["class"]


@pytest.mark.parametrize(
    ("query", "found"),
    [("varoa treatment", ["varroa"]), ("sirup recipe", []), ("home lod", [])],
)
def test_a_short_word_gets_a_missing_letter_where_nothing_else_would_be_found(query, found):
    pages = [page(name, f"On {name}.", title=name) for name in ("varroa", "syrup", "load")]
    with indexed([*pages, *(page(f"p{n}", "Bees.") for n in range(5))]) as config:
        assert names(Searcher(config).search(query, "auto")) == found


@pytest.fixture(scope="module")
def club():
    def framed(name, text, title, **values):
        return page(name, text, title=title, full_text=f"Home\nContact\n{text}", **values)

    pages = [
        framed("contact", "Contact the office.", "Contact"),
        framed("emma", "Emma teaches rowing.", "Emma Hartley"),
        framed("open", "We open on 11 July 2026.", "Open day"),
        framed("other", "Race 11 is on 12 July 2026.", "Regatta"),
        framed(
            "fair", "The fair is on 4 June 2026." + " Bring a friend and some food." * 8, "Fair"
        ),
        framed("race", "Race 4 is on 12 June 2026.", "Race 4 results"),
        framed("dinner", "We dine on 07 November 2026.", "Dinner"),
        framed("feier", "Die Feier ist am 17.12.2026.", "Feier", language="de"),
        framed("oar", "Article FF-20491, or HT400.", "Oar"),
    ]
    with indexed(pages) as config:
        yield Searcher(config)


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("11.7.2026", "open"),
        ("2026-07-11", "open"),
        ("July 11th, 2026", "open"),
        ("17. Dezember 2026", "feier"),
        ("4.6.2026", "fair"),
        ("June 4th", "fair"),
        ("7.11.2026", "dinner"),
        ("village fair stalls 4 June", "fair"),
        ("13.07.2026", None),
        ('"11.07.2026"', None),
        ("FF-2049", "oar"),
        ("HT40", "oar"),
        ("HT40 site:site.example", "oar"),
        ("lang:en HT40", "oar"),
        ("HT50", None),
        ("contact Emma", "emma"),
        ("what is on 11.7.2026?", "open"),
    ],
)
def test_auto_finds_dates_codes_and_people(club, query, first):
    assert next(iter(names(club.search(query, "auto"))), None) == first


@pytest.mark.parametrize("query", ["Article-2049", "oar 2049"])
def test_a_number_is_not_completed_apart_from_its_code(club, query):
    assert club.search(query, "auto").searched is None


@pytest.mark.parametrize("text", ["1 May, 2026", "1st of  May 2026", "May 1,\xa02026"])
def test_a_date_keeps_its_year_however_it_is_typed(text):
    forms = set(with_other_dates(text, parse_query(text), ["fr"]))
    assert forms == {"1-mai-2026", "01-mai-2026", "1er-mai-2026", "01.05.2026", "2026-05-01"}


@pytest.mark.parametrize(
    ("text", "query", "is_found"),
    [
        ("Es zählen Hanglage und -neigung.", "Hanglage und -Neigung", True),
        ("El tribunal —integrado por juezas— condenó.", "tribunal —integrado por juezas", True),
        ("Run netstat -tupan as root.", "how to use netstat -tupan", True),
        ("It fell to -12 in the night.", "-12 in the night", True),
        ("Run netstat, and give it -tupan.", "netstat -tupan", False),
        ("Run netstat -tupan to tup.", "netstat -tup", False),
        ("Run netstat -tupan as root.", "netstat -tupan -root", False),
        ("Run netstat -tupan as root.", '-tupan -"as root"', False),
        ("The kernel network stack.", "kernel -network", False),
        ("cake\n-nuts\n-sugar", "cake -nuts", False),
    ],
)
def test_auto_takes_a_minus_for_punctuation_only_where_a_page_does(text, query, is_found):
    with indexed([page("a", text)]) as config:
        search = Searcher(config).search
        assert (search(query, "auto").total, search(query).total) == (is_found, 0)


def test_an_exclusion_that_leaves_a_page_holds():
    pages = [page("cat", "The jaguar hunts."), page("help", "Type jaguar -car for cats.")]
    with indexed(pages) as config:
        assert names(Searcher(config).search("jaguar -car", "auto")) == ["cat"]


def test_a_stem_of_one_language_finds_no_variant_of_another():
    pages = [page("tex", "Set in LaTeX with MaKe."), page("pl", "Dzień dobry.", language="pl")]
    with indexed(pages) as config:
        search = Searcher(config).search
        assert [search(word).total for word in ("key", "team", "ke")] == [0, 0, 1]
