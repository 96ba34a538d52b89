"""The languages that label pages: their ISO 639 codes, their names, and other tags for them."""

from __future__ import annotations

# Each language's English name, then its own.
PROFILE_LANGUAGES = {
    "af": "afrikaans", "ar": "arabic العربية عربي", "bg": "bulgarian български",
    "bn": "bengali বাংলা", "ca": "catalan català", "cs": "czech čeština česky",
    "cy": "welsh cymraeg", "da": "danish dansk", "de": "german deutsch",
    "el": "greek ελληνικά", "en": "english", "es": "spanish español espanol castellano",
    "et": "estonian eesti", "fa": "persian فارسی", "fi": "finnish suomi",
    "fr": "french français francais", "gu": "gujarati ગુજરાતી", "he": "hebrew עברית",
    "hi": "hindi हिन्दी हिंदी", "hr": "croatian hrvatski", "hu": "hungarian magyar",
    "id": "indonesian indonesia", "it": "italian italiano", "ja": "japanese 日本語",
    "kn": "kannada ಕನ್ನಡ", "ko": "korean 한국어", "lt": "lithuanian lietuvių",
    "lv": "latvian latviešu", "mk": "macedonian македонски", "ml": "malayalam മലയാളം",
    "mr": "marathi मराठी", "ne": "nepali नेपाली", "nl": "dutch nederlands",
    "no": "norwegian norsk bokmål", "pa": "punjabi ਪੰਜਾਬੀ", "pl": "polish polski",
    "pt": "portuguese português", "ro": "romanian română", "ru": "russian русский",
    "sk": "slovak slovenčina", "sl": "slovenian slovenščina", "so": "somali soomaali",
    "sq": "albanian shqip", "sv": "swedish svenska", "sw": "swahili kiswahili",
    "ta": "tamil தமிழ்", "te": "telugu తెలుగు", "th": "thai ไทย", "tl": "tagalog filipino",
    "tr": "turkish türkçe", "uk": "ukrainian українська", "ur": "urdu اردو",
    "vi": "vietnamese việt", "zh": "chinese 中文 简体中文 繁體中文",
}  # fmt: skip
FURTHER_LANGUAGES = {
    "ace": "acehnese acèh", "am": "amharic አማርኛ", "an": "aragonese aragonés",
    "as": "assamese অসমীয়া", "az": "azerbaijani azərbaycan azərbaycanca",
    "ba": "bashkir башҡортса", "bcl": "bikol", "be": "belarusian беларуская",
    "br": "breton brezhoneg", "bs": "bosnian bosanski", "crh": "crimean-tatar qırımtatarca",
    "dz": "dzongkha རྫོང་ཁ", "eo": "esperanto", "eu": "basque euskara euskaraz",
    "ext": "extremaduran estremeñu", "ff": "fula fulfulde", "fo": "faroese føroyskt",
    "fy": "frisian frysk", "ga": "irish gaeilge", "gcf": "guadeloupean-creole",
    "gcr": "guianese-creole", "gd": "scottish-gaelic gàidhlig", "gl": "galician galego",
    "gn": "guarani avañe'ẽ", "gom": "konkani कोंकणी", "grc": "ancient-greek", "guw": "gun gungbe",
    "ha": "hausa", "ht": "haitian-creole kreyòl", "hy": "armenian հայերեն", "ig": "igbo",
    "is": "icelandic íslenska", "jv": "javanese jawa", "ka": "georgian ქართული",
    "kab": "kabyle taqbaylit", "ki": "kikuyu gĩkũyũ", "kk": "kazakh қазақша қазақ",
    "km": "khmer ខ្មែរ", "ku": "kurdish kurdî", "ky": "kyrgyz кыргызча", "la": "latin latina",
    "lb": "luxembourgish lëtzebuergesch", "lg": "ganda luganda", "lij": "ligurian ligure",
    "ln": "lingala lingála", "lo": "lao ລາວ", "ltg": "latgalian latgaļu", "mg": "malagasy",
    "mn": "mongolian монгол", "ms": "malay melayu", "mt": "maltese malti", "my": "burmese မြန်မာ",
    "nso": "northern-sotho sepedi", "oc": "occitan", "om": "oromo oromoo", "or": "odia ଓଡ଼ିଆ",
    "ps": "pashto پښتو", "qu": "quechua runasimi", "rw": "kinyarwanda ikinyarwanda",
    "sa": "sanskrit संस्कृतम्", "sdh": "southern-kurdish", "se": "northern-sami davvisámegiella",
    "si": "sinhala සිංහල", "sn": "shona chishona", "sr": "serbian српски srpski",
    "st": "sotho sesotho", "tg": "tajik тоҷикӣ", "tk": "turkmen türkmençe", "tt": "tatar татарча",
    "ug": "uyghur ئۇيغۇرچە", "uz": "uzbek oʻzbekcha ўзбекча", "uzs": "southern-uzbek",
    "vec": "venetian vèneto", "vo": "volapük", "wa": "walloon walon", "xh": "xhosa isixhosa",
    "yo": "yoruba yorùbá", "zu": "zulu isizulu",
}  # fmt: skip
"""Those that py3langid knows and langdetect does not."""
LANGUAGE_OF_NAME = {
    name: code
    for code, names in (PROFILE_LANGUAGES | FURTHER_LANGUAGES).items()
    for name in names.split()
}

_ALIASES = {
    "nb": "no", "nn": "no", "iw": "he", "fil": "tl",
    "fuv": "ff", "gug": "gn", "kik": "ki", "kmr": "ku", "kok": "gom", "zsm": "ms",
}  # fmt: skip


def language_code(tag: str) -> str:
    """Return the label that a tag such as ``pt-BR``, ``zh_CN`` or ``German`` stands for."""
    tag = "-".join(tag.lower().replace("_", "-").split())
    if len(tag) > 3 or not tag.isascii():
        tag = LANGUAGE_OF_NAME.get(tag, tag)
    primary = tag.partition("-")[0]
    return _ALIASES.get(primary, primary)


def english_name(code: str) -> str:
    """Return the language's name, or *code* if no built-in model knows the language."""
    names = PROFILE_LANGUAGES.get(code) or FURTHER_LANGUAGES.get(code)
    return names.split()[0].replace("-", " ").title() if names else code
