"""Fill the templates. Whatever a user named stays text in HTML, SVG and Markdown."""

import html
import re
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from biorepro.report.text import _wording


def _markup_text(value: Any) -> Any:
    if isinstance(value, float):
        return f"{value:.1f}".removesuffix(".0")  # a coordinate
    plain = isinstance(value, str) and not hasattr(value, "__html__")
    return _wording.printable(value) if plain else value


def _markdown_text(value: Any) -> str:
    text = html.escape(_wording.printable(str(value)), quote=False)
    return re.sub(r"[\\`*_\[\]|~$#]", r"\\\g<0>", text)


_MARKUP = Environment(
    loader=PackageLoader("biorepro.report"),
    autoescape=True,
    finalize=_markup_text,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
    auto_reload=False,
)
_MARKUP.filters |= {
    name: getattr(_wording, name)
    for name in ("count_unit", "counted", "listed", "percent", "sentence_case", "shorten")
}
_MARKDOWN = _MARKUP.overlay(autoescape=False, finalize=_markdown_text)


def render(template: str, /, **values: Any) -> str:
    """Fill a template of the ``templates`` folder."""
    environment = _MARKDOWN if template.endswith(".md") else _MARKUP
    return environment.get_template(template).render(values)
