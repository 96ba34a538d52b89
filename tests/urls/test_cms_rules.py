"""The URLs of site software that a crawl skips, and the look-alikes that it must keep."""

import pytest

from webmine.config import Config
from webmine.models import unpack_links
from webmine.parse.links import LinkReader
from webmine.parse.results import Parsed
from webmine.urls.rules import UrlRules

SITE = "http://example.org"
SHA = "9e144cf0a1b2c3d4e5f60718293a4b5c6d7e8f90"
RULES = UrlRules(Config())
LOGGED_IN = UrlRules(Config({"cms_rules": False, "basic_auth": {"example.org": "a:b"}}))

SKIPPED = f"""
/index.php?title=Tides&action=edit&section=2 /w/index.php?title=Tides&action=history
/wiki/Tides?action=history /index.php?title=Tides&oldid=12 /index.php?title=Tides&diff=prev&oldid=3
/index.php?title=Tides&action=info /index.php/Special:WhatLinksHere/Tides /wiki/Spezial:Suche
/index.php?title=Special%3AUserLogin&returnto=Tides /wiki/%E7%89%B9%E5%88%A5:Log /api.php?action=rsd
/index.php?title=Tides&printable=yes /doku.php?id=a:b&do=revisions /doku.php?id=a&rev=1700000000
/doku.php?id=a&do=media&ns=b /ns/page?do=backlink /ns/page?do=recent /doku.php?do=export_raw&id=a
/lib/exe/detail.php?id=a&media=b.png /feed.php?mode=list&ns=a /FrontPage?action=info
/pmwiki.php?n=Main.Home?action=diff /bin/edit/Main/WebHome /pages/diffpagesbyversion.action?pageId=1
/wp-json/wp/v2/posts/3 /?rest_route=/wp/v2/pages/2 /xmlrpc.php?rsd /wp-login.php
/hello/?replytocom=4 /posts/hello/comments.atom /tags/news/index.xml
/blog/tag/tips/feeds/rss/ /notes/tides/_source/ /notes/_history/ /_accounts/sign-up/
/comments/feed/ /?feed=rss2&p=12 /?feed=comments-rss2 /category/news/feed/ /2024/05/01/hello/feed/
/hello/?share=facebook /feeds/123/comments/default /node/12/revisions /comment/reply/node/12/comment
/posting.php?mode=reply&t=3 /ucp.php?mode=register /viewtopic.php?t=3&view=print /newreply.php?tid=3
/index.php?action=post;topic=3.0 /threads/tides.12/reply?quote=4 /t/tides/12.rss /login?next=/a
/g/p/-/blame/main/a.py /g/p/-/commits/main /o/r/commit/{SHA} /o/r/src/commit/{SHA}/a.py
/o/r/commits/branch/main /o/r/blob/{SHA}/a.py /r/tree/a.c?id={SHA} /r.git/log/a.c /r/diff/?h=next
/?p=r.git;a=blob;f=a.md;hb=9e144cf0a1b2 /?p=r.git;a=rss;f=a.md /?p=r.git;a=atom;opt=--no-merges
/gitweb.cgi?p=r.git;a=commitdiff;h=1 /hg/rev/9e144cf0a1b2 /trac/changeset/12 /files/?C=N;O=D
/posts/12/react?reaction_id=1 /posts/12/report /posts/12/revisions/2.json /g/p/-/wikis/a/history
/projects/a/wiki/b/3/diff /projects/a/repository/revisions/5 /node/12/edit?destination=/
/issue?@action=export_csv&@columns=id /issue?@template=search /user?@template=forgotten
/wiki/Tides?format=txt /ticket/3?format=csv /report/1?asc=1&sort=owner /report/1?format=rss
/query?status=new&order=owner /query?status=new&order=priority&desc=1 /report?asc=0&sort=title
/query?keywords=~a&status=!closed&order=keywords /query?status=new&format=csv /roadmap?format=ics
/prefs/keybindings /news/pool.jpg/image_view_fullscreen
/timeline?daysback=30&from=2024-05-01 /feed/?attachment_id=4 /docs/_sources/api/index.rst.txt
/_sources/guide/backup.md
/o/r/pulls/9.diff /o/r/pull/9.patch /g/p/-/merge_requests/9.diff /o/r/pulls/9/commits
/o/r/pulls/9/files?style=split&whitespace=show-all /git/o/r/pulls/9/files /o/r/pull/9/files/{SHA}
/g/p/-/merge_requests/9/diffs?view=parallel /o/r/rss/branch/main/a.py /o/r/atom/branch/main
/o/r/rss/tag/v1.0/a.py /o/r/commits/main.atom /o/r/src/branch/main/a.md?display=source
/o/r/src/tag/v1?display=rendered /o/r/blob/main/a.md?plain=1 /g/p/-/blob/main/a.md?plain=1
/cgit/?s=idle /cgit.cgi/tools/?s=name&q= /cgit/r/atom/?h=v1.0 /r.git/atom/docs/a.md?h=main
/catalogue/fog-horn_14/reviews/add/ /products/14/reviews/new
/+history/Pests /+meta/Pests/blight /wiki/+highlight/Home /+feed/atom/Home /+modify/Home
/+show/+0123456789abcdef0123456789abcdef/Home
/product_reviews_write.php?products_id=1 /index.php?main_page=product_reviews_write&products_id=1
/issues/6/edit /issues/6/time_entries/new /boards/1/topics/quote/1 /projects/a/issues/new?x=1
/projects/a/wiki/b/1 /issues?page=1&sort=assigned_to%2Cid /time_entries/report?sort=hours:desc,id
/projects/a/files?sort=size,filename /projects/a/boards/1?sort=replies,updated_on /issues/6.atom
/issues/6?tab=notes /projects/a/issues/gantt?month=1&year=2027 /projects?jump=boards /my/account
/boards/1/topics/1?r=2 /issues/changes.atom /Plone/@@search?Subject%3Alist=campus
/search?Creator=ann /search?Creator=ann&sort_on=Date /search_rss?Creator=ann /events/a/ics_view
/a/folder_contents /a/@@historyview /a/@@manage-aliases /a/versions_history_form?version_id=0
/list/staff@example.org/thread/BPVUOW3WXNTZMKJ7PHKMF56LA5JXT3WG/?sort=date
/projects/a/activity?from=2026-12-22&show_wiki_edits=1 /wikiedit?name=Tides /whistory?name=Tides
/wdiff?id={SHA} /tkthistory/{SHA} /forumpost/{SHA}?raw /skins?skin=khaki /ci/{SHA}?diff=0
/vinfo/{SHA}?diff=1 /annotate?filename=a.md&checkin=tip /tree?ci={SHA} /timeline?u=bob&y=a
/db/plots?_facet=soil&soil=loam /db/plots.csv?_size=max /db?sql=select+id+from+plots+limit+101
/files/?sort=namedirfirst&order=desc /forum/crops-1/topic/create/
/forum/crops-1/topic/leeks-16/post/create/ /forum/crops-1/topic/leeks-16/40/post/update/
""".split()
KEPT = f"""
/svn/tags/1.2/index.xml /sitemap/categories/news/index.xml /blog/feeds/rss/ /notes/_dir/
/index.php?title=Page /index.php?title=Category:Birds&pagefrom=M /wiki/Talk:Tides /wiki/History
/wiki/Special_relativity /wiki/Special:AllPages /wiki/Special:MyLanguage/Help /wiki/Diff /wiki/API
/wiki/Special:_The_Film /index.php?title=Special:RecentChanges&feed=atom /index.php?curid=4
/doku.php?id=history /doku.php?id=wiki:edit /doku.php?do=index /lib/exe/fetch.php?media=a.pdf
/feed.php /feed/ /blog/feed/ /?feed=rss2 /atom.xml /feeds/posts/default /latest.rss
/?p=12 /?page_id=2 /?cat=3&paged=2 /category/news/page/2/ /tag/edit/ /2024/05/ /author/ann/
/viewtopic.php?t=3&start=20 /viewtopic.php?p=77 /viewforum.php?f=2 /index.php?topic=3.15
/threads/tides.12/page-2 /t/tides/12?page=2 /node/12 /pages/viewpage.action?pageId=1
/history /about/history/ /api/ /api/v2/users.html /docs/api/feed/ /rest/api/storage/ /manual/api.php
/docs/edit /docs/diff/ /docs/commit/ /docs/login /docs/embed/ /blog/log/2024 /compare/a-vs-b /raw/
/index.php?action=history /index.php?action=info&id=5 /index.php?do=media /shop?action=info&id=5
/report.php?pid=7
/report.php?id=7 /report.php?year=2024 /quiz?diff=2 /drawing?rev=3 /stocks?share=ACME /commit/decade
/file/{SHA} /o/r/src/branch/main/a.py /g/p/-/blob/main/a.py /g/p/-/issues/3 /r/tree/a.c
/wiki/Commits /posts/2023/react-hooks/ /posts/2023/react/ /posts/2024/share-your-story.html
/posts/2020/revisions-to-gdp /docs/node/18/delete-files /g/p/-/wikis/about/history-of-x
/threads/intro/reply-etiquette /projects/a/wiki/b/history-of-x /repository/revisions-policy
/blog/login-tips?returning=1 /commit/abc1234-notes /ticket/3 /report/1?page=2 /report/2024
/query?status=new&order=priority&page=2 /query?q=tides&order=date /report?sort=year
/issue?@startwith=50&@sort=-activity /issue14 /user3
/timeline?from=1900 /_sources/list.txt /data?format=csv /report/2024?sort=date
/report/12?sort=name&page=2 /query?status=open&order=date /query?q=x&format=rss
/timeline?precision=year&from=1900 /report/2023?format=csv
/o/r/pulls/9 /o/r/pulls?state=closed&page=2 /g/p/-/merge_requests/9 /patches/9.patch /fixes/9.diff
/pulls/9/files /o/r/pull/9/files-and-rasps /o/r/pulls/9/files/results.pdf /o/r/raw/branch/main/a.pdf
/o/r.rss /o/r/releases.atom /rss/branch/leeds /docs/specs/atom/tag/entry /news/uk/rss/tag/2024
/bank/en/find/branch/leeds /quotes?display=source /o/r/src/branch/main/a.md /blob/a?plain=1
/?p=r.git;a=tree /?p=r.git;a=blob;f=a.md;h=9e144cf0a1b2;hb=HEAD /?p=r.git;a=rss
/?s=name /people/?s=name /cgit/?ofs=50 /cgit/r/tree/a.c?h=next /cgit/atom/tree/a.c?h=next
/cgit/r/tree/src/atom/a.c?h=next /docs/atom/intro.html?h=install
/blog/atom/ /physics/atom/model?h=300 /atom/hydrogen?h=a /catalogue/fog-horn_14/reviews/
/catalogue/fog-horn_14/reviews/3/ /reviews/new /cars/reviews/new/ /2024/reviews/new /reviews/add/
/products/cameras/reviews/new /products/14/reviews/new-model /docs/api/products/reviews/create
/help/write-a-review /product_reviews.php?products_id=1
/issues?page=2 /issues?set_filter=1&status_id=%2A /issues?page=2&sort=created_date /issues.atom
/files?page=2&sort=name,asc /issues/6 /projects/a/wiki/b /projects/a/wiki/minutes/2024 /news.atom
/boards/1/topics/1?page=2 /news/new /issues/calendar /magazine/issues/new /search?q=tides /search
/research?Creator=ann /news?b_start:int=20 /events/open-day.ics /docs/my/account
/list/staff@example.org/thread/BPVUOW3WXNTZMKJ7PHKMF56LA5JXT3WG/?noscript
/wiki?name=Tides /tktview/{SHA} /forumpost/{SHA} /file?name=a.md&ci=tip /timeline /timeline?y=1990
/artifact/{SHA} /reports?view=annual /activity?show_all=1
/+history /+tags/soil /+index/Pests /+feed/atom /+get/plan.pdf /c++history/a /+show/Home
/+get/+0123456789abcdef0123456789abcdef/Minutes.rtf /@itemid/0123456789abcdef0123456789abcdef
/magazine/issues?sort=date:desc&page=2 /timeline?y=all /reports?view=byyear
/db/plots?_next=100 /db/plots/7 /docs/topic/create/ /forum/crops-1/topic/create-a-pond-11/
/reference?sql=select /data/plots.csv?version=2
""".split()
ACTIONS = [
    "/logout",
    "/accounts/logout/?next=/",
    "/Account/LogOff",
    "/tracking/mark/forum/2/topics/",
    "/users/sign_out",
    "/logout.php",
    "/user_logout",
    "/abmelden",
    "/logout#/login",
    "/#/logout",
    "/item?action=delete#/list",
    "/wp-login.php?action=logout",
    "/index.php?title=Special:UserLogout",
    "/?logout",
    "/j_spring_security_logout",
    "/index.php?task=user.logout",
    "/Shibboleth.sso/Logout",
    "/posts/3/delete",
    "/delete/3",
    "/delete.php?id=3",
    "/delete",
    "/item?action=delete&id=3",
    "/list?remove=3",
    "/deleteUser.do?userId=3",
    "/unsubscribe?u=1",
    "/?add-to-cart=3",
    "/posts/3/vote",
    "/course/view.php?id=2&sesskey=abc",
    "/doku.php?id=a&sectok=1",
    "/people/ann/content_status_modify?workflow_action=retract",
    "/people/ann/object_cut?_authenticator=15217ac9",
    "/flag/flag/like/3?destination=/&token=" + "aB-_3" * 8 + "xyz",
    f"/index.php?option=com_content&{SHA[:32]}=1",
    "/wishlist/index/add/product/3/form_key/Ab3dEf6hIj9lMn2p/",
    "/threads/3/mark?_xfToken=17,ab",
    f"/issues.atom?key={SHA}",
    f"/g/p/-/issues.atom?state=opened&feed_token=glft-{SHA}",
    f"/export?access_token={SHA}",
]
NO_ACTIONS = [
    "/wiki/How_to_log_out",
    "/docs/delete.html",
    "/blog/remove-stains/",
    "/watch?v=1",
    "/campaigns/vote",
    "/catalogoutline",
    "/2024/05/remove-stains",
    "/wiki/Blogout",
    "/download?token=abc",
    f"/download/a.pdf?token={SHA}",
    f"/document?key={SHA}",
    f"/list?pageToken={SHA}&next_token={SHA}",
    "/docs?api_key=YOUR_KEY",
    "/chemistry?reaction=remove",
    "/voir?annonce=12",
    "/wiki/retract",
    "/log?filter_action=delete",
    "/docs/csrf",
    "/publish",
    "/news/3/cancelled",
]


@pytest.mark.parametrize(
    ("rules", "skipped", "kept"), [(RULES, SKIPPED, KEPT), (LOGGED_IN, ACTIONS, NO_ACTIONS)]
)
def test_what_is_skipped_and_what_is_kept(rules, skipped, kept):
    assert [path for path in skipped if not rules.rejection(SITE + path)] == []
    assert [path for path in kept if rules.rejection(SITE + path)] == []


@pytest.mark.parametrize(
    ("href", "text", "is_followed"),
    [
        ("/bye", "Log out (ann)", False),
        ("/ticket.php?a=d&id=3", "[Delete]", False),
        ("/?x=3", "Löschen", False),
        ("/api/delete-method.html", "delete", True),
        ("/doku.php?id=delete", "Delete", True),
        ("/video.php?id=12", "Watch", True),
        ("/api?id=7", "remove()", True),
        ("/?p=3", "Delete your account", True),
    ],
)
def test_a_links_text_may_show_that_it_acts(href, text, is_followed):
    parsed = Parsed(links=[(href, text, False, "")])
    for settings, wanted in (({"action_rules": True}, is_followed), ({}, True)):
        [link] = unpack_links(LinkReader(Config(settings)).read(parsed, f"{SITE}/")[0].links)
        assert link.nofollow != wanted


@pytest.mark.parametrize(
    ("page", "skipped", "followed"),
    [
        ("/a/", "?sort=size&order=desc", "?sort=name&order=asc ?page=2 b/?sort=name&order=asc"),
        ("/t?c=7&_sort=id", "?c=7&_sort_desc=area", "?c=8&_sort=id ?c=7&p=2&_sort=id"),
        ("/a", "?orderby=date&dir=DESC", "?orderby=date&dir=ASC ?sort=new ?sort=top ?dir=maps"),
        ("/a", "", "?order=Diptera&sort=asc ?order=Odonata&sort=asc ?sortiment=tea&order=asc"),
    ],
)
def test_column_heads_that_sort_their_page_are_not_followed(page, skipped, followed):
    hrefs = f"{followed} {skipped}".split()
    parsed = Parsed(links=[(href, "Name", False, "") for href in hrefs])
    for settings, unwanted in (({}, skipped.split()), ({"cms_rules": False}, [])):
        links = unpack_links(LinkReader(Config(settings)).read(parsed, SITE + page)[0].links)
        assert [link.nofollow for link in links] == [href in unwanted for href in hrefs]


def test_each_set_of_rules_names_its_switch():
    assert RULES.rejection(SITE + SKIPPED[0]) == "an editor (WEBMINE_CMS_RULES)"
    assert LOGGED_IN.rejection(SITE + SKIPPED[0]) is None
    assert RULES.rejection(f"{SITE}/logout") is None
    harmless = Config({"host_headers": {"example.org": {"Accept-Language": "de"}}})
    assert UrlRules(harmless).rejection(f"{SITE}/logout") is None


@pytest.mark.parametrize(
    ("path", "normal"),
    [
        ("/doku.php?id=a:b&do=index", "/doku.php?do=index"),
        ("/doku.php/a/b?do=index", "/doku.php?do=index"),
        ("/doku.php/a/b?idx=a", "/doku.php?idx=a"),
        ("/doku.php/a/b?s=1", "/doku.php/a/b?s=1"),
        ("/doku.php?id=start&idx=a", "/doku.php?idx=a"),
        (f"/viewtopic.php?t=3&sid={SHA[:32]}", "/viewtopic.php?t=3"),
        ("/events?b_start:int=0", "/events"),
        ("/events?mode=past&b_start:int=0", "/events?mode=past"),
        ("/events?b_start:int=20", "/events?b_start:int=20"),
        ("/index.php?sid=12", "/index.php?sid=12"),
    ],
)
def test_parameters_that_multiply_a_page_are_dropped(path, normal):
    assert RULES.normalize(SITE + path) == SITE + normal
