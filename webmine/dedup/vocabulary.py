"""Words that tell a product's variants apart, and that name a reply or a view of a page."""

from __future__ import annotations

import re
from collections.abc import Sequence

COLOURS = frozenset(
    """black white red green blue yellow orange purple pink brown grey gray
    silver gold beige navy teal turquoise violet olive khaki burgundy
    ivory charcoal cream schwarz weiß weiss rot grün blau gelb lila rosa
    braun grau silber türkis anthrazit noir blanc rouge vert bleu jaune
    marron gris argent noire blanche verte bleue negro blanco rojo verde
    azul amarillo morado marrón negra blanca roja nero bianco rosso blu
    giallo grigio marrone preto branco vermelho amarelo cinza zwart wit
    rood groen blauw geel bruin grijs svart vit röd grön blå gul czarny
    biały czerwony zielony niebieski żółty szary siyah beyaz kırmızı
    yeşil mavi sarı черный чёрный белый красный зеленый зелёный синий
    голубой желтый жёлтый серый розовый أسود أبيض أحمر أخضر أزرق أصفر 검정
    블랙 화이트 빨강 레드 파랑 블루 그린 黒 黑 白 赤 红 紅 青 蓝 藍 緑 绿 綠 黄 紫 灰""".split()  # noqa: SIM905
)
# In scripts without spaces each character is a word, so these are the labels' last characters.
LABELS = frozenset(
    """size colour color shade material finish flavour flavor scent model
    variant edition sku größe grösse farbe modell variante ausführung
    taille couleur modèle matière talla tamaño modelo taglia colore
    modello tamanho cor maat kleur storlek färg rozmiar kolor beden renk
    размер цвет модель материал розмір колір المقاس اللون 사이즈 색상 色 码 碼 寸
    ズ""".split()  # noqa: SIM905
)
VARIANTS = (
    COLOURS
    | LABELS
    | frozenset(
        """xxs xs s m l xl xxl xxxl small medium large""".split()  # noqa: SIM905
    )
)

# Alone, "hr" is more often a department.
LANGUAGES = "|".join(
    """af ar bg bn ca cs cy da de el en eo es et eu fa fi fr ga gl he hi hu hy
    id is it ja ka ko lt lv mk ms nb nl nn no pl pt ro ru sk sl sq sr sv
    sw ta th tl tr uk ur vi zh hr(?=[-_])""".split()  # noqa: SIM905
)

_RE = r"(?:re|aw|sv|antw|fwd?)(?:\[\d+\])? ?:"
REPLY = re.compile(rf"(?:^\W*|[:\]|–-] ){_RE}(?!:)", re.I)
"""The "Re:" of a subject. An archive may put its own name, or the sender's, before it."""
MAIL_PREFIXES = re.compile(rf"(?:\[[^]]*\] *|(?P<re>{_RE})(?P<space>\s*))*", re.I)
"""A mailing list's name and "Re:", before a subject. It matches any title, if only emptily."""

_VIEW = re.compile(
    r"print(?:er|able|ing|view)?|druck\w*|imprim\w+|impres\w+|stampa\w*|afdruk\w*|printversie|utskrift\w*"
    r"|(?:wy)?druku?j?|tisk\w*|yazdır|печат\w*|друк\w*|印刷\w*|打印\w*|列印\w*|인쇄\w*|طباعة"
    r"|amp|mobile?|mirror|copy|kopie|copie|cached|archived"
)
_FILLERS = frozenset(
    """for this a of page article version view friendly preview only text zum
    seite ansicht pour la de para versión versão versione per wersja do
    версия для""".split()  # noqa: SIM905
)


def names_a_view(words: Sequence[str]) -> bool:
    """Whether a part of a title says no more than "printer-friendly version" or the like."""
    rest = [word for word in words if word not in _FILLERS]
    return bool(rest) and all(map(_VIEW.fullmatch, rest))
