"""Rules for the pages that wikis, blogs, forums and code browsers make around their content.

A word such as "history" or "api" is never enough: each pattern is the shape of one program's URLs.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from functools import cached_property
from urllib.parse import unquote

from webmine.urls.normalize import path_and_query

SETTING = "WEBMINE_CMS_RULES"
SOURCE_SUFFIXES = (".md", ".rst", ".mdx")
LOGIN_PAGE = "a login or account page"

# In the patterns below, < and > are the edges of a query parameter.
_SHORTHANDS = {
    "<": r"[?&;]",
    ">": r"(?:[&;]|$)",
    "SHA": r"(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{7,64}(?![\w-])",
    # The end of a word that is not the start of a slug, such as delete-files.
    "END": r"(?![\w-])",
    # A wiki page's own path, as opposed to a script or a folder.
    "PAGE": r"^[^?]*(?<!\.php)(?<!\.asp)(?<!\.aspx)(?<!\.jsp)(?<!\.cgi)(?<!\.cfm)(?<!/)",
    "TICKETS": r"/query\?(?=.*(?:status|milestone)=).*",
    # Redmine keeps up to three columns, which makes hundreds of URLs of one table.
    "SORTED": r"sort=[\w.]+(?::desc)?,(?!asc\b|desc\b)",
    # Gitea's and GitHub's /owner/repository, perhaps in a folder.
    "REPO": r"^(?:/[^/?]+){2,3}",
    "SPECIAL": r"(?:/|[?&]title=)(?:special|spezial|spécial|especial|speciale|speciaal|specjalna"
    r"|speciální|speciális|spesial|speciel|toiminnot|özel|istimewa|đặc_biệt|ειδικό|служебная"
    r"|спеціальна|מיוחד|خاص|ویژه|特別|特殊|특수):",
}
# These lead to content that may have no other link, or are a sitemap or the site's main feed.
_KEPT = r"""
    SPECIAL(?:mylanguage|meine_sprache|filepath|dateipfad|redirect/file)/
    SPECIAL(?:specialpages|spezialseiten|pages_spéciales|categories|kategorien|catégories)$
    SPECIAL(?:allpages|alle_seiten|toutes_les_pages|todas)(?:<from=[^&]*)?$
    SPECIAL[^&/]+<feed=atom$
    /sitemaps?/[^?]*\.xml$
"""
_SKIPPED = {
    "an editor": r"""
        <(?:action|do|veaction)=(?:edit|editsource|formedit|editredlink)>
        <title=.*<action=(?:submit|delete|protect|unprotect|purge|watch|unwatch|rollback)>
        \?n=.*[?&]action=(?:upload|attr)>
        /pages/(?:edit|create|copy)page\.action
        /bin/(?:edit|attach|rename|manage|oops|inline|create)/[^/]+/
        /node/\d+/(?:edit|delete)END
        /projects/[^/]+/wiki/[^/]+/(?:edit|rename)END
        /-/(?:edit|new|ide)/ | /wiki/[^/]+/_edit$ | /_(?:edit|new)/ | <action=_(?:edit|new)>
        <task=\w+\.edit>
        /(?:issues|topics|time_entries|news|documents|versions)/\d+/edit$
        /time_entries/new(?:[?]|$)
        /boards/\d+/topics/(?:new$|quote/\d) | /projects/[^/]+/(?:issues|versions)/new(?:[?]|$)
        /wikiedit\?name= | /tktedit/SHA
        /(?:folder_contents|select_default_(?:page|view)|@@sharing|@@manage-[\w-]+)(?:[?]|$)
    """,
    "a history, an old version or a diff": r"""
        <(?:title|n)=.*<action=(?:history|diff)> | <action=(?:history|diff)<(?:.*<)?title=
        PAGE\?action=(?:history|diff|recall|_revision)(?:$|<(?:rev\d?|version|offset|limit|feed)=)
        <oldid=\d | <diff=(?:prev|next|cur)> | <title=.*<diff=\d
        <do=(?:revisions|diff)> | <rev=\d{10}>
        /wiki/[^?]+\?version=\d+$ | /wikis?/.+/_(?:history|compare)\b
        /-/wikis/.+/(?:history|diff)END
        /projects/[^/]+/wiki/[^/]+/(?:history|diff|\d+/(?:diff|annotate))END
        /projects/[^/]+/wiki/[^/]+/\d{1,3}$ | /whistory\?name= | /wdiff\?id=SHA
        /tkt(?:history|timeline)/SHA | /forumpost/SHA\?(?:hist|raw)
        /(?:@@history(?:view)?|versions_history_form|content_status_history)(?:[?]|$)
        /pages/(?:viewpreviousversions|diffpages\w*)\.action | <pageVersion=\d
        /bin/(?:rdiff|compare)/ | /bin/view/.*<(?:rev=\d|viewer=(?:history|changes)>)
        /node/\d+/revisionsEND | /posts/\d+/revisionsEND
        /\+(?:history|diff|diffraw)/. | /\+show/\+[0-9a-f]{32}/
    """,
    "a wiki's tool page": r"""
        SPECIAL[^_\ ]
        <title=.*<action=(?:info|credits|pagevalues)> | PAGE\?action=(?:info|credits)$
        PAGE\?action=(?:attachfile|likepages|localsitemap|spellcheck|fullsearch)>
        <do=(?:backlink|resendpwd)>
        (?:/doku\.php.*<|PAGE\?)do=(?:media|recent|search|admin|profile|subscribe|register)>
        /doku\.php.*<do=(?!show>|index>)
        /lib/exe/(?!fetch\.php)\w+\.php | /_detail/
        /\+(?:meta|highlight|slideshow|refs|backrefs|forwardrefs|sitemap|similar_names)/.
        /\+(?:modify|rename|delete|destroy|convert|quicklink|subscribe)/.
        /_(?:source|history|create)/$ | /_plugin/attachments/history/\d
        /pages/(?:viewinfo|viewpagesrc|viewpageattachments)\.action
    """,
    "another view of a page": r"""
        <printable=yes> | <mobileaction= | <useskin= | <title=.*<(?:redirect=no>|uselang=)
        (?:<(?:title|n)=.*<|PAGE\?)action=(?:raw|render|print|source)>
        <do=export_\w+ | /_export/\w+/ | /exportword\?pageId= | /spaces/flyingpdf/
        /bin/view/.*<(?:raw=(?:on|text)|viewer=code|xpage=print|cover=print)>
        /viewtopic\.php.*<view=(?:print|next|previous|unread)>
        /printthread\.php | <action=printpage> | <tmpl=component<print=1>
        <(?:p|page_id)=\d+<embed=true>
        /\?C=[NMSD]<O=[AD]$ | /\?sort=namedirfirst<order=
        /_sources/.+\.(?:rst|md|ipynb)(?:\.txt)?$
        /wiki/[^?]+\?format=txt$ | /ticket/\d+\?format=(?:csv|tab|rss)$
        /report/\d{1,3}\?(?:.*<)?format=(?:csv|tab|rss)> | /report\?format=sql<id=
        /report(?:/\d{1,3})?\?(?:.*<)?asc=[01]<(?:.*<)?(?:sort|format)=\w
        TICKETS<order=(?:id|summary|status|type|owner|milestone|component|version|resolution)>
        TICKETS<order=(?:time|changetime|keywords|reporter|severity|cc)>
        TICKETS<order=priority<(?:.*<)?desc=1 | TICKETS<format=(?:csv|tab|rss)>
        /roadmap\?(?:.*<)?format=ics> | /image_view_fullscreen$
        /src/(?:branch|tag)/[^?]+\?display=(?:source|rendered)$
        /-/blob/[^?]+\?(?:.*<)?plain=1> | REPO/blob/[^/]+/[^?]+\?plain=1$
        /cgit(?:\.cgi)?/[^?]*\?(?:.*<)?s=(?:name|desc|owner|idle|section)>
        /timeline\?(?:.*<)?(?:daysback=\d|precision=second>)
        /(?:issues|time_entries(?:/report)?|files|boards(?:/\d+)?)(?:\.\w+)?\?(?:.*<)?SORTED
        /issues/\d+\?tab=(?:history|notes|properties|time_entries|changesets)$
        /projects/[^/]+/issues/(?:gantt|calendar)(?:[?]|$) | ^/issues/(?:gantt|calendar)\?
        /activity(?:\.atom)?\?(?:.*<)?show_(?:issues|news|files|documents|messages|\w+_\w+s)=1
        /projects(?:/[^/?]+)?\?jump=\w+$ | /boards/\d+/topics/\d+\?r=\d+$
        <@action=export_csv\w*>
        /skins\?skin= | /file\?name=.*<txt=1> | /wiki\?name=[^&]+<p$
        <_facet(?:_date|_array)?= | \?sql=select[+\ ].*\bfrom\b
        \.(?:csv|json)\?(?:.*<)?_(?:shape|labels|size)=
        /(?:@@)?(?:ics_view|event_listing_ical)(?:[?]|$) | /thread/[a-z2-7]{32}/\?sort=
    """,
    "the results of the site's own search": r"""
        /@@search(?:[?]|$) | /search_rss(?:[?]|$)
        /search\?(?:.*<)?(?:sort_on|b_start:int|\w+:list)= | /search\?Creator=[^&]*$
        \?@template=search$
    """,
    "a form to reply, share or report": r"""
        <replytocom=\d | <(?:like_comment|showComment)=\d | /wp-(?:comments-post|trackback)\.php
        <share=(?:email|facebook|twitter|x|linkedin|reddit|pinterest|tumblr|pocket|telegram)>
        <share=(?:jetpack-\w+|mastodon|bluesky|threads|print)> | /\d{4}/\d\d/.+/trackback/?$
        /posting\.php\?(?:.*<)?mode= | /report\.php\?(?:f=\d+<)?p=\d+$
        /(?:newreply|newthread|editpost|sendthread)\.php
        /index\.php\?action=(?:post|reporttm|emailuser|notify\w*);
        /threads/[^/]+/(?:reply|add-reply)END
        /posts/\d+/(?:report|react|reactions|share|bookmark)(?:[?]|$)
        _\d+/reviews/add/$ | /products?/\d+/reviews?/(?:add|new|write)/?(?:[?]|$)
        /product_reviews_write\.php | <main_page=product_reviews_write>
        /forum/[^/]+-\d+/topic/(?:[^/]+-\d+/(?:post/|\d+/post/)?)?(?:create|update)/$
        /comment/reply/(?:node|\d) | <do=(?:reportComment|newreply)>
        <option=com_mailto> | /component/mailto/
    """,
    LOGIN_PAGE: r"""
        /wp-(?:login|signup)\.php | /wp-admin/ | /[um]cp\.php | /(?:do)?login\.action
        <(?:do|action)=(?:login|logout|lostpw)> | /index\.php\?action=(?:register|reminder)$
        /prefs/(?:advanced|keybindings|localization|notification|pygments|userinterface)$
        /user\?@template=(?:register|forgotten)$
        /users/sign_(?:in|up)\b | /@@login-help | /_accounts/sign-up/$
        ^/my/(?:account|password)$
        /(?:log[-_]?in|sign[-_]?(?:in|up))END.*<(?:next|destination|redirect\w*|return\w*|back_url)=
        /memberlist\.php\?(?:.*<)?mode=(?:email|contactadmin|searchuser)>
        /search\.php\?(?:.*<)?(?:search_id|author_id)=
    """,
    "an API": r"""
        /wp-json(?:/|$) | <rest_route= | /xmlrpc\.php | /wlwmanifest\.xml
        /api\.php\?(?:.*<)?action=(?!feedrecentchanges) | /load\.php\?(?:.*<)?modules=
        /rest\.php/v\d | /opensearch_desc\.php | /rest/api/content/\d | /jsonapi/node/
        /oembed(?:\.\w+|/)?\?(?:.*<)?url=
    """,
    "a feed of comments or of one listing": r"""
        /comments/feed(?:/|$) | <feed=comments- | /feeds/(?:\d+/)?comments/default
        <feed=(?:rss2?|atom|rdf)<(?:p|page_id|attachment_id|cat|tag|author|s)=
        /feed/\?attachment_id=
        /(?:category|tag|author|\d{4}/\d\d)/.+/(?:feed|feeds?/(?:atom|rss2?))/$
        /comments\.(?:rss|atom)$
        /(?:tags?|categor(?:y|ies))/(?!v?[\d.]+/)[^/]+/(?:index|feed|rss|atom)\.(?:rss|atom|xml)$
        /t/[^/]+/\d+\.rss$ | /feed\.php\?(?:[ft]=\d|mode=list>) | /app\.php/feed/(?:topic|forum)/
        /(?:issues|boards)/\d+\.atom | /(?:issues/changes|time_entries)\.atom | /\+feed/atom/.
    """,
    "a repository's history": r"""
        /-/(?:blame|commits?|compare|network|graphs|archive|find_file)(?:[/?]|$)
        /(?:commits?|blame|annotate|changeset)/SHA | /(?:blob|tree|raw)/[0-9a-f]{40}\b
        /(?:rev|diff|log|shortlog|comparison)/(?=[0-9a-f]{12}\b)SHA
        /(?:pulls?|merge_requests)/\d+\.(?:diff|patch)$
        REPO/pulls?/\d+/(?:files|commits)(?:[?]|$|/SHA)
        /-/merge_requests/\d+/(?:diffs|commits)END
        REPO/(?:rss|atom)/(?:branch/|tag/v?\d+\.\d) | REPO/commits/[^/]+\.atom$
        (?:/cgit(?:\.cgi)?/[^/?]+|\.git)/atom/(?!(?:tree|plain|about|tag|refs)/)[^?]*\?h=[^&]+$
        /(?:commits|blame)/(?:branch|tag|commit)/ | /(?:src|raw)/commit/
        ^/[^/]+/[^/]+/(?:commits|blame)/(?:main|master)(?:[/?]|$) | /compare/[^/]+\.\.\.[^/]
        /(?:commit|diff|patch|log|tree|plain|blame|refs)/[^?]*\?(?:.*<)?id2?=SHA
        (?:\.git|/cgit(?:\.cgi)?/.+?)/(?:commit|diff|patch|log|blame|stats)/
        /(?:commit|diff|log|stats)/[^?]*\?(?:h|ofs|showmsg|qt|period)=
        \?p=.*<a=(?:commit|commitdiff|blobdiff|history|blame|log|shortlog|snapshot|patch)>
        \?p=.*<a=(?:blob|blob_plain|tree)<(?:.*<)?hb=SHA | \?p=.*<a=(?:rss|atom)<(?:f|h|opt)=
        <r1=[\d.]+<r2=\d | /viewvc.*<(?:view=(?:log|revision)|annotate=)
        /changeset/\d+ | /(?:log|browser)/[^?]*\?(?:.*<)?rev=\w
        /repository/(?:[^/]+/)?revisionsEND
        /(?:vinfo|ci_tags)/SHA | /(?:ci|artifact)/SHA\?(?:diff|txt|ln)\b | /finfo\?name=
        /(?:annotate|blame)\?filename= | /(?:hexdump|fileage)\?name=SHA | /[fv]diff\?(?:v1|from)=
        /vpatch\?from= | /(?:file|tree|dir)\?(?:.*<)?ci=SHA | /timeline\?(?:.*<)?[cfmpd]=SHA
        /timeline\?(?:.*<)?y=(?:a|ci|[eftw])> | /reports\?view=by\w+<(?:.*<)?type=
    """,
}

_CHARACTERS_READ = 600
_SITE_MAP = re.compile(r"(?<=/doku\.php)(?:\?id=[^&]*&|/[^?]*\?)(?=do=index$|idx=[^&]*$)")
_FORUM_SESSION = re.compile(r"(/(?:view(?:topic|forum)|index)\.php.*?)[?&]sid=[0-9a-f]{32}$")
_FIRST_BATCH = ("?b_start:int=0", "&b_start:int=0")
# A value with a capital is no column's name, as in order=Coleoptera.
_SORTING = re.compile(
    r"(?i:_?(?:sort|order)(?:_?(?:by|desc))?)=[a-z][\w.]*$"
    r"|(?i:(?:sort_?)?(?:sort|order|dir|direction)=(?:asc|desc))$"
)
_DIRECTION = re.compile(r"=(?:asc|desc)(?:&|$)|[?&]_sort(?:_desc)?=", re.I)
_FEED = re.compile(r"(?<=/)feed(?:/(?:atom|rss2?))?/?$")
_ARCHIVE = re.compile(
    r"""(?: (?<!/releases)/(?:(?:tags?|categor(?:y|ies))/[^/?]+ | 20\d\d/(?:[01]\d|\d(?=/)))
          | /archives?/20\d\d(?=/) | //[^/]+(?:/blog)?/archives
        )(?:/page/\d+)?(?:/|/index\.html)?(?:\?page=\d+)?$
    | \?(?:paged?=\d+&)?(?:tag|cat)=[^&]+(?:&paged?=\d+)?$""",
    re.VERBOSE,
)
# Sphinx's, Javadoc's, Doxygen's, rustdoc's and Haddock's: source code, and indexes of all names.
_MANUAL_LISTING = re.compile(
    r"""/(?:_modules|src-html)/ | /(?:genindex(?:-[^/]+)?|py-modindex)(?:/|\.html)$
    | /(?: index-all | index-files/index-\d+ | class-use/[A-Z][\w.]* | package-use
         | (?:package|overview)-tree | allclasses-(?:index|frame|noframe)
         | \w+_8\w+_source | (?:class|struct|interface)(?:[A-Z]\w*|_[a-z_]+|\w+_1_1\w+)-members
         | src/(?:.+\.rs|[A-Z]\w*(?:\.[A-Z]\w*)+) | doc-index(?:-(?:[A-Z]|All|\d{2,3}))?
      )\.html$""",
    re.VERBOSE,
)
_WIKI_LISTING = ("/_dir/", "/_plugin/attachments/")
_SOURCE_LABEL = re.compile(r"(?i)\b(?:source|markdown|raw|quelltext|fuente)\b(?!\.)")


def _compile(lines: str, *, with_query: bool = True) -> re.Pattern[str]:
    """Join the alternatives, which stand on lines of their own or between " | "."""
    alternatives = re.split(r"\n| \| ", lines)
    wanted = (each for each in alternatives if with_query or not re.search(r"<|\\\?", each))
    pattern = "|".join(filter(str.strip, wanted))
    pattern = re.sub(
        r"[<>]|SHA|END|PAGE|TICKETS|SORTED|REPO|SPECIAL", lambda each: _SHORTHANDS[each[0]], pattern
    )
    # Matching in lower case is much faster than IGNORECASE.
    return re.compile(pattern.lower(), re.VERBOSE)


class CmsFilter:
    """A URL filter that rejects the editors, histories, forms and APIs of common site software."""

    # Compiling takes a tenth of a second, and a parser process never filters.
    @cached_property
    def _kept(self) -> re.Pattern[str]:
        return _compile(_KEPT)

    @cached_property
    def _skipped(self) -> dict[str, re.Pattern[str]]:
        return {kind: _compile(lines) for kind, lines in _SKIPPED.items()}

    @cached_property
    def _skipped_path(self) -> re.Pattern[str]:
        return _compile("\n".join(_SKIPPED.values()), with_query=False)

    def __call__(self, url: str) -> bool | str:
        path = unquote(path_and_query(url).partition("#")[0])[:_CHARACTERS_READ].lower()
        # Most URLs have no query, and need this one search.
        if not (url.startswith("http") and ("?" in path or self._skipped_path.search(path))):
            return True
        for kind, pattern in self._skipped.items():
            if pattern.search(path) and not self._kept.search(path):
                return f"{kind} ({SETTING})"
        return True


def drop_cms_parameters(url: str) -> str:
    """Drop phpBB's session id, Plone's first page, and where DokuWiki's site map was opened."""
    if url.endswith(_FIRST_BATCH):
        return url[: -len(_FIRST_BATCH[0])]
    if "/doku.php" in url:
        return _SITE_MAP.sub("?", url)
    return _FORUM_SESSION.sub(r"\1", url) if ".php?" in url else url


def is_feed_address(url: str) -> bool:
    return _FEED.search(url) is not None


def is_archive_address(url: str) -> bool:
    """Tell a list of posts by tag, category or date. It may show one post, and in full."""
    return _ARCHIVE.search(url) is not None


def is_manual_listing_address(url: str) -> bool:
    """Tell the source listings and indexes that a tool for API references adds to its pages."""
    return _MANUAL_LISTING.search(url[-_CHARACTERS_READ:]) is not None


def is_wiki_listing_address(url: str) -> bool:
    """Tell django-wiki's lists of an article's children and files, which have its title."""
    return url.endswith(_WIKI_LISTING)


def is_source_link(url: str, target: str, anchors: Iterable[str]) -> bool:
    """Tell a link to the file from which a site generator has made the page at *url*."""
    is_twin = _stem(target.rpartition(".")[0]) == _stem(url)
    return is_twin and all(map(_SOURCE_LABEL.search, anchors))


def _stem(url: str) -> str:
    return url.removesuffix(".html").removesuffix("/index").rstrip("/")


def minor_feeds(feeds: Collection[str]) -> set[str]:
    """Of the feeds that a page announces, return those below another: /post/feed/ below /feed/.

    The URL alone cannot tell a post's comment feed from the main feed of a blog in a folder.
    """
    owners = {feed: _FEED.sub("", feed) for feed in feeds if is_feed_address(feed)}
    return {
        feed
        for feed, owner in owners.items()
        if any(owner != other and owner.startswith(other) for other in owners.values())
    }


def sorted_views(url: str, links: Iterable[str]) -> list[str]:
    """Return the links by which a table's column heads sort the page at *url*.

    Unless the page is sorted already, the first is left out: it may be the only way to the list.
    """
    start = f"{url.partition('?')[0]}?"
    views = [each for each in links if each.startswith(start) and _DIRECTION.search(each)]
    if not views:
        return []
    own = _selection(url)
    views = [each for each in views if _selection(each) == own]
    return views if _DIRECTION.search(url) else views[1:]


def _selection(url: str) -> set[str]:
    return {each for each in url.partition("?")[2].split("&") if each and not _SORTING.match(each)}
