"""What the readers of TAC's XML and SGML files share."""

import html
import re
from xml.etree import ElementTree

from kbel_jax.errors import KbelError

ESCAPE = r"&#?\w{1,10};"


def unescape(text: str) -> str:
    """Undoes one level of escaping. The semicolon is required, or "R&notes" would become "R¬es"."""
    return re.sub(ESCAPE, lambda escape: html.unescape(escape[0]), text) if "&" in text else text


def broken_xml(name: str, error: ElementTree.ParseError) -> KbelError:
    cause = str(error).rpartition(": line")[0] or str(error)
    return KbelError(f"{name}, line {error.position[0]}: not valid XML ({cause}). Repair the file, or get it again.")
