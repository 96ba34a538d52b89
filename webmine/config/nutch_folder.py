"""A Nutch ``conf`` folder: its properties, and the rule files that they put in force."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from lxml import etree

from webmine.config.log import warn_once
from webmine.errors import UsageError
from webmine.utils.files import read_text, user_path
from webmine.utils.javaregex import MATCH_SECONDS, PatternError, compile_pattern

SITE_FILE = "nutch-site.xml"
CRAWL_FILTER_FILE = "crawl-urlfilter.txt"
RULE_FILES = {
    "urlfilter.regex": ("regex-urlfilter.txt", CRAWL_FILTER_FILE),
    "urlfilter.domain": ("domain-urlfilter.txt",),
    "urlfilter.domaindenylist": ("domaindenylist-urlfilter.txt",),
    "urlfilter.domainblacklist": ("domainblacklist-urlfilter.txt",),
    "urlfilter.prefix": ("prefix-urlfilter.txt",),
    "urlfilter.suffix": ("suffix-urlfilter.txt",),
    "urlnormalizer.regex": ("regex-normalize.xml",),
}
"""Each plug-in, as its properties spell it, and the files that it reads by default."""

_MAX_EXPANSIONS = 20
_VARIABLE = re.compile(r"\$\{([^}$ ]+)\}")
_DECLARATION = re.compile(r"\A(\s*)<\?xml[^>]*\?>")


class Property(NamedTuple):
    """A Nutch property's value, and where it was set."""

    value: str
    origin: str
    """The file and line, or "-D"."""


class Rules(NamedTuple):
    """The text of a rule file, or of rules given in a property."""

    source: str
    text: str

    def lines(self) -> Iterator[tuple[str, str]]:
        """Yield the place and text of each line that is not blank or a comment."""
        for number, line in enumerate(self.text.split("\n"), 1):
            if line.strip() and not line.lstrip().startswith("#"):
                yield f"{self.source}, line {number}", line.rstrip()


def parse_xml(rules: Rules, root_tag: str) -> Any:
    """Return the root element. Nothing outside the file is ever loaded."""
    # The text is decoded already, and people leave blank lines above the declaration.
    text = _DECLARATION.sub(r"\1", rules.text).replace("\xa0", " ")
    parser = etree.XMLParser(resolve_entities="internal", remove_comments=True, remove_pis=True)
    try:
        root = etree.fromstring(text.encode() if text.strip() else f"<{root_tag}/>", parser)
    except etree.XMLSyntaxError as error:
        fault = re.split(", line |\n", error.msg)[0][:100].strip()
        raise UsageError(
            f"{rules.source}, line {error.lineno} is not valid XML ({fault}): "
            "fix it; & is written &amp; and < is written &lt;."
        ) from None
    for element in root.iter(etree.Element):
        element.tag = element.tag.rpartition("}")[2].rpartition(":")[2].lower()
    # Nutch 0.7 called the root of its configuration <nutch-conf>.
    if root.tag not in (root_tag, "nutch-conf"):
        raise UsageError(f"{rules.source} starts with <{root.tag}>: it must be <{root_tag}>.")
    return root


class ConfFolder:
    """Nutch's conf folder. *path* is None when there are only the *overrides* of ``-D``."""

    def __init__(self, path: str | Path | None, overrides: Mapping[str, str] | None = None) -> None:
        self.path = user_path(path) if path else None
        if self.path and not self.path.is_dir():
            raise UsageError(f"{path} is not a folder: name the one that holds {SITE_FILE}.")
        self._defaults = self._read_properties("nutch-default.xml")
        self._chosen = self._read_properties(SITE_FILE)
        self._chosen |= {name: Property(value, "-D") for name, value in (overrides or {}).items()}

    @classmethod
    def of(cls, config: Mapping[str, Any]) -> ConfFolder:
        return cls(config["WEBMINE_NUTCH_CONF"], config.get("WEBMINE_NUTCH_PROPERTIES"))

    @property
    def properties(self) -> dict[str, Property]:
        """What the user set. As in Nutch, an empty value sets nothing."""
        return {
            name: Property(self._expanded(name, each), each.origin)
            for name, each in self._chosen.items()
            if each.value
        }

    def value(self, name: str) -> str:
        return self._expanded(name, self._chosen[name]) if name in self._chosen else ""

    def file(self, name: str) -> Path | None:
        path = (self.path or Path()) / name
        return path if path.is_file() else None

    def includes(self, plugin: str) -> bool | None:
        """Tell whether ``plugin.includes`` turns a plug-in on; None if nothing sets it."""
        name = "plugin.includes"
        chosen = self._chosen.get(name) if self.value(name) else self._defaults.get(name)
        if chosen is None:
            return None
        try:
            pattern = compile_pattern("".join(self._expanded(name, chosen).split()))
            return bool(pattern.fullmatch(plugin, timeout=MATCH_SECONDS))
        except (PatternError, TimeoutError) as error:
            raise UsageError(f"{chosen.origin}: {name} is no pattern ({error}): fix it.") from None

    def rules(self, plugin: str) -> Rules | None:
        """Return the rules of one of ``RULE_FILES``, if it has any and is turned on."""
        if self.includes(plugin.replace(".", "-")) is False:
            return None
        if inline := self.value(f"{plugin}.rules"):
            return Rules(f"{plugin}.rules", re.sub(r"(?m)^[ \t]+", "", inline))
        if name := self.value(f"{plugin}.file"):
            path: Path | None = (self.path or Path()) / name
        else:
            path = self.default_file(plugin)
        return Rules(str(path), read_text(path)) if path else None

    def has_rules(self, plugin: str) -> bool:
        rules = self.rules(plugin)
        return bool(rules and any(rules.lines()))

    def default_file(self, plugin: str) -> Path | None:
        return next(filter(None, map(self.file, RULE_FILES[plugin])), None) if self.path else None

    def _read_properties(self, name: str) -> dict[str, Property]:
        if not self.path or not (path := self.file(name)):
            return {}
        properties = {}
        for element in parse_xml(Rules(str(path), read_text(path)), "configuration").iter(
            "property", "include"
        ):
            origin = f"{path}, line {element.sourceline}"
            key, value = (element.findtext(t) or element.get(t, "") for t in ("name", "value"))
            if element.tag == "include":
                warn_once(f"{origin}: includes are not followed; copy their properties here.")
            elif not key.strip():
                raise UsageError(f"{origin}: this <property> has no <name>: add one.")
            else:
                properties[key.strip()] = Property(value.strip(), origin)
        return properties

    def _expanded(self, name: str, chosen: Property) -> str:
        value = chosen.value
        for _ in range(_MAX_EXPANSIONS):
            found = next((v for v in _VARIABLE.finditer(value) if self._variable(v[1])), None)
            if found is None:
                return value
            value = value[: found.start()] + self._variable(found[1]) + value[found.end() :]
        raise UsageError(
            f"{chosen.origin}: {name} needs over {_MAX_EXPANSIONS} expansions of ${{...}}: "
            "see whether it refers to itself."
        )

    def _variable(self, name: str) -> str:
        if name.startswith("env."):
            return os.environ.get(name.removeprefix("env."), "")
        found = self._chosen.get(name) or self._defaults.get(name)
        return found.value if found else ""
