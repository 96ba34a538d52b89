"""Question words and other small words, which a visitor types and no page is about."""

from __future__ import annotations

import unicodedata
from collections.abc import Container, Sequence
from functools import lru_cache

from webmine.models import UNDETERMINED
from webmine.search.words import fold, spelling

STOP_WORDS = frozenset(
    """a about above after again all also am an and any anyone anything are as at be because been
    before being below between both but by can could d did do does doing done during each either
    else etc far few for from further had has have having he her here hers him his how however i
    if in into is it its itself just ll m may me might more most much must my neither no nor not
    of off on once only onto or other others ought our ours out over own re s same shall she should
    since so some such t than that the their theirs them then there these they this those though
    through thus to too under until up upon us ve very via was we were what when where whether
    which while who whom whose why will with within without would yet you your yours
    """.split()  # noqa: SIM905
)
"""Those of English that the index knows too."""

_LONGEST_PHRASE = 3

# An apostrophe marks a word that is written together with the next, or an ending.
# Underscores join words that are small only together. ^ and $ are the query's start and end.
_OTHERS = {
    "ar": """أن أو أي أين أريد إلى التي الذي على عن في كم كيف لماذا ما ماذا متى مع من هذا هذه هل هو
        هي يمكن يمكنني""",
    "bg": "в да е за и как каква какво какъв кога кой колко къде ли мога може на от с се",
    "ca": "a al amb com d' de del el els en és i l' la les on per puc qual quan què qui un una",
    "cs": "a co do jak jaká jaké jaký je jsou kde kdo kdy kolik lze mohu můžu na o proč s se v z",
    "da": """af at de den der det en er et for hvad hvem hvor hvordan hvornår i jeg kan man med og
        på til""",
    "de": """aber als am an auf aus bei bin bis das dass dem den der des die ein eine einem einen
        einer es finde für gibt hat ich im in ist kann können man mein meine meinen mich mir mit
        möchte muss nach oder sich sie sind und vom von wann warum was welche welcher welches wenn
        wer werden wie wird wo zu zum zur""",
    "el": """από για δεν είναι ένα η θα θέλω και κάνω με μια μου μπορώ να ο οι ποια ποιο ποιος πόσα
        πόσο πότε πού πώς σε στη στην στο τα τη την της τι το τον του των""",
    "en": """arent cant couldnt didnt doesnt dont hasnt havent hows im isnt ive shouldnt wasnt
        wheres wont wouldnt ^_hello_can ^_hello_how ^_hello_i ^_hello_im ^_hi_can ^_hi_how ^_hi_i
        ^_hi_im ^_hi_there ^_please please_$ please_help pls_$ thank_you_$ thanks_$
        thanks_in_advance am_looking am_trying im_looking im_trying ^_looking_for ^_need_to
        ^_trying_to ^_want_to i_need i_need_help i_want id_like we_need we_want would_like
        anyone_know dont_know dont_understand not_sure help_me show_me tell_me can_i_find
        cannot_find cant_find do_i_find is_it_possible there_a_way""",
    "es": """a al cómo con cuál cuándo cuánto de del dónde el en es está hay la las lo los me mi mis
        necesito para por puedo qué quién quiero se su un una y""",
    "fa": """آیا از است این با برای به چرا چطور چگونه چند چه چیست در را کجا کجاست کدام کنم کنیم که
        می\u200cتوانم و یک""",
    "fi": "ja kuinka kuka miksi mikä milloin missä mistä miten mitä on onko tai voiko voin",
    "fr": """à au aux avec c' ce combien comment d d' dans de des du en est et il j j' je l l' la le
        les m' ma mes mon n' ne nous on où par pas peut peux pour pourquoi puis qu qu' quand que
        quel quelle quelles quels qui quoi s' sa se ses son sont sur un une veux voudrais vous y""",
    "he": "איזה איך איפה אני אפשר את האם היכן זה יש כיצד כמה למה מה מתי על עם של",
    "hi": "का की के को कब कहाँ कहां कैसे कौन क्या क्यों और में मैं से है हैं",
    "hu": "a az egy és hogyan hol ki lehet melyik mennyi mi miért mikor mit tudok van",
    "id": "apa apakah bagaimana berapa bisa cara dan dari dengan di kapan ke mana saya untuk yang",
    "it": """a all' che chi come con cosa d' da dall' del dell' della di dove e è il in l' la le mio
        nell' per posso quando si sull' un un' una vorrei""",
    "nl": "de een en het hoe ik in is kan met mijn op te van voor waar waarom wanneer wat wie",
    "no": "av de den det en er et for hva hvem hvor hvordan i jeg kan man med når og på til å",
    "pl": """chcę co czy dla do gdzie i ile jak jaka jaki jaki_sposób jakie jest kiedy kto mogę
        można na o od po się są w z""",
    "pt": """a as como da de do e em é meu minha na no o onde os para por posso qual quando que
        quero um uma""",
    "ro": "care ce cine cu cum când cât de din este în la o pe pentru pot se și sunt un unde",
    "ru": """в вас где для до есть и из к как какие какой когда кто ли мне можно мой на нужно о от
        по почему с сколько такое у хочу что я""",
    "sv": "att av den det en ett för hur i jag kan man med min när och om på till vad var vem är",
    "tr": """bir da de hangi için ile kaç kadar kim mı mu nasıl ne nedir nerede var ve 'a 'da 'dan
        'de 'den 'e 'ı 'ın 'i 'in 'nın 'nin 'ta 'tan 'te 'ten 'u 'un 'ya 'ye 'yı 'yi""",
    "uk": "в де для до з і коли можна на скільки таке та у хто чи чому що я як яка який які",
    "vi": """bao_giờ bao_nhiêu các cho có_thể của để được được_không gì khi_nào là làm_sao làm_thế
        muốn một nào như_thế những tại_sao thế_nào tôi và ở ở_đâu""",
}
SMALL_TALK = frozenset(_OTHERS["en"].split())


@lru_cache(maxsize=256)
def stop_words(languages: frozenset[str]) -> frozenset[str]:
    """Return those of these languages, with their accents and without."""
    listed = " ".join(_OTHERS.get(code, "") for code in languages).split()
    english = () if languages.isdisjoint(("en", UNDETERMINED)) else STOP_WORDS
    return frozenset((*english, *listed, *map(fold, listed)))


def stop_phrases(words: Sequence[str], among: Container[str]) -> set[int]:
    """Return the places of the folded words that are small together, such as "tell me"."""
    marked, found = ["^", *words, "$"], set[int]()
    for size in range(2, _LONGEST_PHRASE + 1):
        for at in range(len(marked) - size + 1):
            if "_".join(marked[at : at + size]) in among:
                found.update(range(at - 1, at - 1 + size))
    return found


def is_stop_word(written: str, among: Container[str] = STOP_WORDS) -> bool:
    """One in Latin letters may lack its accents, but has no others: "thé" is not "the"."""
    if written.isascii() or len(written) == 1 or not fold(written).isascii():
        return fold(written) in among
    return spelling(unicodedata.normalize("NFKC", written).replace("İ", "i")) in among
