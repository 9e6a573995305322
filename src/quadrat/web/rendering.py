"""From a template and its values to a page."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import jinja2

import quadrat
from quadrat.properties import KINDS, growth_text
from quadrat.web import cards, limits, wording
from quadrat.web.addresses import Addresses, holding

if TYPE_CHECKING:
    from fastapi import Request, Response

_templates = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.filters |= {"number": wording.number, "counted": wording.counted, "rule": wording.rule_title}
_templates.filters |= {"thumbnail": cards.thumbnail, "rle": quadrat.dumps, "as_address": holding}
_templates.globals |= {"KINDS": KINDS, "growth_text": growth_text, "limits": limits, "wording": wording}


def html_of(template: str, url: Addresses, /, **values: Any) -> str:
    """Return a template's HTML, with links to the addresses that `url` gives."""
    return _templates.get_template(template).render(url=url, **values)


def render(request: "Request", template: str, status: int = 200, /, **values: Any) -> "Response":
    """Return the server's answer to a request for a page."""
    from fastapi.responses import HTMLResponse

    text = html_of(template, Addresses(), path=request.url.path, **values)
    return HTMLResponse(text.encode(errors="replace"), status)
