"""Recognises the error pages that come with status 200: soft 404s and bot walls.

Only the page itself is read, and no request is sent. When in doubt, it is a page like any other.
"""

from __future__ import annotations

import re

from webmine.frontier.outcome import SOFT_404, Failure
from webmine.models import Fetch
from webmine.parse.results import Parsed

BOT_WALL = "bot-wall"

_MAX_WALL_CHARACTERS = 1500
_MAX_WALL_LINKS = 10
# The longest main text of a soft 404: with a headline and an apology, a headline, or neither.
_MAX_WITH_BOTH = 2000
_MAX_WITH_HEADLINE = 600
_MAX_WITH_APOLOGY = 250
_OPENING_CHARACTERS = 320
_MAX_HEADLINE = 80
_HEADLINES = 2

_TITLE_PARTS = re.compile(r"\s[-/»>]\s|::|[|｜–—·•«]|:\s")
_NOT_WORDS = re.compile(r"[\s!-/:-@\[-`{-~¡¿‘-‟…、。！，：？«»–—،।]+")
_SORRY = (
    r"(?:(?:o+ps|whoops|ups|hoppla|uh oh|sorry|we re sorry|désolé|lo sentimos|извините|ой"
    r"|к сожалению|很?抱歉|申し訳ございません|죄송합니다|عذراً|عذرًا|ขออภัย|क्षमा करें|üzgünüz) )*"
)
_404 = r"(?:(?:http |error |fehler |erreur |errore |erro |błąd |ошибка )*404(?: error| fehler)?)"
_NOT_FOUND = (
    r"(?:(?:the|this|that) )?(?:requested )?(?:page|file|document|article|post|product|item|content"
    r"|url|resource) (?:(?:was |is )?not found|(?:could not|couldn t|cannot|can t|can not) be found"
    r"|(?:does not|doesn t) exist|no longer exists)|no such page|404 page"
    r"|we (?:could not|couldn t|cannot|can t) find (?:that|this|the) page"
    r"|(?:die |diese )?(?:seite|datei) (?:wurde |konnte )?(?:leider )?nicht gefunden(?: werden)?"
    r"|(?:die |diese )?seite existiert nicht"
    r"|(?:cette |la )?page (?:est )?(?:introuvable|non trouvée|n existe pas)"
    r"|p[áà]gina (?:no encontrada|não encontrada|no trobada)|pagina (?:non trovata"
    r"|niet gevonden|nu a fost găsită)|no se (?:ha encontrado|encontró) la página"
    r"|nie znaleziono strony|strona nie (?:została znaleziona|istnieje)|stránka nenalezena"
    r"|sidan (?:hittades inte|kunde inte hittas)|siden? (?:ble |blev )?ikke (?:funnet|fundet)"
    r"|sivua ei löy(?:tynyt|dy)|az oldal nem található"
    r"|(?:aradığınız )?sayfa bulunamad[ıi]|halaman tidak ditemukan"
    r"|không tìm thấy trang|η σελ[ίι]δα δεν? βρ[έε]θηκε|страница не (?:найдена|существует)"
    r"|такой страницы нет|нет такой страницы|لم يتم العثور على الصفحة"
    r"|сторінк[ау] не знайден[ао]|الصفحة غير موجودة|صفحه (?:پیدا|یافت) نشد|ה(?:דף|עמוד) לא נמצא"
    r"|(?:पृष्ठ|पेज) नहीं मिला|ไม่พบหน้า\S*|(?:요청하신 )?페이지를 찾을 수 없(?:습니다|음)"
    r"|존재하지 않는 페이지입니다"
    r"|(?:お探しの|指定された|ご指定の)?ページ[がは](?:見つかり|存在し)ません(?:でした)?"
    r"|(?:[您你]要?访问的)?[页頁]面(?:不存在|未找到|没有找到|找不到了?)"
    r"|(?:找不到|未找到)(?:该)?(?:[页頁]面|网页|網頁)"
)
_HEADLINE = re.compile(rf"{_SORRY}(?:{_404} ?)?(?:{_NOT_FOUND})(?: ?{_404})?")
# These may as well be a number in a list, or the name of a song.
_VAGUE_HEADLINE = re.compile(
    rf"{_SORRY}(?:(?:{_404} )?(?:not found|nothing found|nicht gefunden)(?: {_404})?|{_404})"
)
_APOLOGY = re.compile(
    rf"{_NOT_FOUND}|nothing was found at this|we (?:could not|couldn t|cannot|can t)"
    r" (?:seem to )?find (?:what|the page)|(?:page|url) (?:that )?you (?:\w+ ){1,5}"
    r"(?:not (?:be )?found|t be found|not exist|t exist|no longer exists|been (?:re)?moved)"
    r"|requested (?:url|page) (?:\w+ ){0,12}(?:was not|could not be) found"
    r"|(?:angeforderte|gesuchte|gewünschte) seite (?:\w+ ){0,4}nicht"
    r"|page (?:demandée|que vous \w+) (?:n existe|est introuvable)"
    r"|página (?:solicitada|que \w+) no (?:existe|se)|запрашиваемая страница не"
)
_OPENING_APOLOGY = re.compile(
    rf"{_SORRY}(?:{_404} )?(?:but )?(?:the |die |la )?(?:{_APOLOGY.pattern})"
)
_MOVED = re.compile(r"(?<! or )has been moved(?! or )")
# An article about the error uses words that the error page has no use for.
_EXPLAINS = re.compile(
    r"\b(?:status ?code|response code|means|indicates|how to|explain|tutorial|nginx conf|htaccess"
    r"|bedeutet|signifi[ec]|означает)|ステータスコード|状态码|とは"
)

_WALL_HEADLINE = re.compile(
    r"just a moment|one moment(?: please)?|please wait(?: while.*)?|attention required"
    r"|checking (?:your browser|if the site).*|(?:security|browser|bot|robot|human) (?:check"
    r"(?:point)?|verification|challenge(?: screen)?)|(?:please )?verify(?:ing)? (?:that )?you"
    r" (?:are|re) (?:a )?human.*|are you (?:a )?(?:ro)?(?:bot|human)|making sure you re not a bot"
    r"|pardon our interruption|ddos guard|client challenge|access to this page has been denied"
    r"|you are being redirected|captcha|(?:nur )?einen moment(?: bitte)?|un instant|un momento"
    r"|um momento|even geduld|cierpliwości|bir dakika lütfen|один момент|проверка браузера"
    r"|вы не робот|しばらくお待ちください|请稍候|請稍候|安全验证|잠시만 기다리십시오"
)
_WALL_TEXT = re.compile(
    r"enable javascript and cookies to continue|checking (?:your browser|if the site connection)"
    r"|(?:verify|verifying|confirm|prove|sure) (?:that )?you (?:are|re) (?:a human|human|not a"
    r" (?:ro)?bot)|request is being verified|unusual traffic from your|incapsula incident"
)
# Scripts that only a challenge loads. Ordinary pages load other scripts of the same vendors.
_CHALLENGE_SCRIPT = re.compile(
    rb"_cf_chl_opt|/challenge-platform/[\w/]*orchestrate/|captcha-delivery\.com|px-captcha"
    rb"|anubis_challenge|window\.gokuProps|/\.well-known/(?:sgcaptcha|ddos-guard)|/_fs-ch-"
    rb"|sucuri_cloudproxy_js|_Incapsula_Resource\?(?:CWUDNSAI|SWUDNSAI)"
)
_ANY_CHALLENGE = re.compile(rb"<(?:script|iframe|form)[^<]{0,500}(?:challenge|captcha)", re.I)
_MAX_WALL_BYTES = 300_000


def error_page(fetch: Fetch, parsed: Parsed) -> Failure | None:
    """Return why a web page is none of the site's content, if it is a soft 404 or a bot wall."""
    if len(parsed.text) > _MAX_WITH_BOTH or not fetch.url.startswith("http"):
        return None
    lines = parsed.text.split("\n", _HEADLINES)[:_HEADLINES]
    parts = [parsed.title, *_TITLE_PARTS.split(parsed.title), *lines]
    headlines = [_words(part) for part in parts if len(part) <= _MAX_HEADLINE]
    detail = repr(parsed.title[:_MAX_HEADLINE] or parsed.text[:_MAX_HEADLINE])
    if "html" in parsed.content_type and _is_bot_wall(fetch, parsed, headlines):
        return Failure(BOT_WALL, detail)
    if parsed.content_type.endswith(("html", "html+xml", "/plain")) and _is_soft_404(
        parsed, headlines
    ):
        return Failure(SOFT_404, detail)
    return None


def _is_bot_wall(fetch: Fetch, parsed: Parsed, headlines: list[str]) -> bool:
    """It takes two signs: a challenge's headline, its wording, its script, or noindex."""
    if len(parsed.full_text) > _MAX_WALL_CHARACTERS or len(parsed.links) > _MAX_WALL_LINKS:
        return False
    body = fetch.body[:_MAX_WALL_BYTES]
    script = _CHALLENGE_SCRIPT.search(body)
    if script and script[0].decode() not in parsed.full_text:
        return True
    headline, challenge = any(map(_WALL_HEADLINE.fullmatch, headlines)), _ANY_CHALLENGE.search(body)
    if not (headline or challenge):
        return False
    wording = _WALL_TEXT.search(text := _words(parsed.full_text))
    if headline:
        # The stub that a moved page leaves behind often has noindex too.
        is_stub = parsed.redirect and "redirect" in f"{parsed.title.lower()} {text}"
        return bool(wording or challenge or (parsed.noindex and not is_stub))
    return bool(wording and len(text) <= _MAX_WITH_APOLOGY)


def _is_soft_404(parsed: Parsed, headlines: list[str]) -> bool:
    named = [each for each in headlines if _HEADLINE.fullmatch(each)]
    vague = [each for each in headlines if _VAGUE_HEADLINE.fullmatch(each)]
    if not (named or vague or _opens_with_apology(parsed.text)):
        return False
    if _EXPLAINS.search(text := _words(parsed.text)):
        return False
    # A title such as "Fixing 'page not found'" names the error without being it.
    titles = [_words(part) for part in _TITLE_PARTS.split(parsed.title)]
    naming = [each for each in titles if _APOLOGY.search(each) or "404" in each]
    if naming and not any(_HEADLINE.match(e) or _VAGUE_HEADLINE.match(e) for e in naming):
        return False
    if not (named or vague):
        return len(text) <= _MAX_WITH_APOLOGY and not (parsed.redirect and _MOVED.search(text))
    rest = text
    for headline in (*named, *vague):
        rest = rest.replace(headline, "", 1)
    if _APOLOGY.search(rest):
        return True
    if named or any("404" in each and not each.isdigit() for each in vague):
        return len(text) <= _MAX_WITH_HEADLINE
    return len(text) <= _MAX_HEADLINE and not (rest.strip() and "".join(vague).isdigit())


def _opens_with_apology(text: str) -> bool:
    return _OPENING_APOLOGY.match(_words(text[:_OPENING_CHARACTERS])) is not None


def _words(text: str) -> str:
    return _NOT_WORDS.sub(" ", text.lower()).strip()
