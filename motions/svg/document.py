"""From an SVG file's bytes to its tree of elements. Nothing external is read."""

import codecs
import re
from collections import defaultdict
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from shoal.motions.values.spelling import quoted

MAX_BYTES = 5_000_000
MAX_ELEMENTS = 20_000

XHTML = "http://www.w3.org/1999/xhtml"
_SVG, _XLINK = "http://www.w3.org/2000/svg", "http://www.w3.org/1999/xlink"
_DECLARED_ENCODING = re.compile(rb"""<\?xml[^>]{0,200}?encoding\s*=\s*["']([\w.:-]{1,40})""")


def parse_document(data: bytes) -> Element:
    """The root element.

    SVG's tags, `xlink:href` and `inkscape:label` lose their prefixes. Other namespaces' tags start with `foreign:`.
    """
    if data.startswith(b"\x1f\x8b"):
        raise ValueError("it is compressed, as a .svgz file is; save it as plain SVG, or unpack it with gunzip")
    if len(data) > MAX_BYTES:
        raise ValueError(f"the file is larger than {MAX_BYTES // 10**6} MB")
    references = data.count(b"&")

    def declare_entity(name: str, _: bool, value: str | None, *__: object) -> None:
        # Illustrator declares short, plain entities. Any other kind can grow without bound.
        if value is None or "&" in value or len(value) * references > MAX_BYTES:
            raise ValueError(f"the XML entity {quoted(name)} is external, nested or too long")

    builder, parser = _Builder(), expat.ParserCreate(_encoding(data))
    parser.specified_attributes = True
    parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
    parser.CharacterDataHandler = builder.tree.data
    parser.EntityDeclHandler = declare_entity
    try:
        parser.Parse(data, True)
    except expat.ExpatError as error:
        if parser.ErrorByteIndex > 0 and not data[parser.ErrorByteIndex :][:2].isascii():
            cause = "not an SVG file, or not in the encoding that it names"
            raise ValueError(f"{cause}: {error}; save it as UTF-8") from None
        raise ValueError(f"not an SVG file: {error}") from None
    root = builder.tree.close()
    if root.tag != "svg":
        raise ValueError(f"not an SVG file: its root element is {quoted(root.tag)}")
    return root


def _encoding(data: bytes) -> str:
    """The file's encoding. As in a browser, a byte order mark beats the declaration."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, b"<\0", b"\0<")):
        return "UTF-16"
    declared = _DECLARED_ENCODING.match(data)
    name = declared[1].decode() if declared else "UTF-8"
    if name.upper() in ("UTF-8", "UTF8"):
        return "UTF-8"
    try:
        expat.ParserCreate(name).Parse(b"<a/>", True)
    except (expat.ExpatError, LookupError, ValueError):
        raise ValueError(f"its encoding, {name}, cannot be read; save it as UTF-8") from None
    return name


class _Builder:
    """Resolves namespaces itself, since expat would copy a URI of any length into every name."""

    def __init__(self) -> None:
        self.tree = TreeBuilder()
        self._uris: defaultdict[str, list[str]] = defaultdict(list)  # each prefix's bindings, innermost last
        self._open: list[tuple[str, list[str]]] = []  # each open element's tag, and the prefixes that it binds
        self._root_uri: str | None = None
        self._count = 0

    def start(self, name: str, attributes: dict[str, str]) -> None:
        self._count += 1
        if self._count > MAX_ELEMENTS:
            raise ValueError(f"the file has more than {MAX_ELEMENTS:,} elements")
        bound = {key[6:]: uri for key, uri in attributes.items() if key.partition(":")[0] == "xmlns"}
        for prefix, uri in bound.items():
            self._uris[prefix].append(uri)
        prefix, _, tag = name.rpartition(":")
        namespace = self._uri(prefix, _SVG if prefix == "svg" else prefix)
        if not self._open:
            self._root_uri = namespace  # a file that was typed by hand may have left out `xmlns`
        if namespace not in (_SVG, self._root_uri) and (namespace, tag) != (XHTML, "style"):
            tag = f"foreign:{tag}"
        plain = dict(attributes)
        for key, value in attributes.items():
            prefix, _, local = key.rpartition(":")
            if local == "label" or (local == "href" and self._uri(prefix, _XLINK) == _XLINK):
                plain.setdefault(local, value)
        self._open.append((tag, list(bound)))
        self.tree.start(tag, plain)

    def end(self, _: str) -> None:
        tag, prefixes = self._open.pop()
        for prefix in prefixes:
            self._uris[prefix].pop()
        self.tree.end(tag)

    def _uri(self, prefix: str, default: str) -> str:
        return self._uris[prefix][-1] if self._uris[prefix] else default
