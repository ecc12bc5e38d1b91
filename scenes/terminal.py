"""Text from a file, made safe to print."""

import re

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
"""What a terminal would obey or choke on: control codes, line breaks, changes of direction and lone surrogates."""


def printable(text: str) -> str:
    """One line, in which such characters are spelled out as Python escapes them."""
    return _CONTROLS.sub(lambda found: found[0].encode("unicode_escape").decode(), text)
