"""From a template and its values to a page."""

from pathlib import Path
from typing import Any

import jinja2
from fastapi import Request, Response
from fastapi.responses import HTMLResponse

from quadrat.properties import KINDS, growth_text
from quadrat.web import limits, wording

_templates = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters |= {"number": wording.number, "counted": wording.counted, "rule": wording.rule_title}
_templates.globals |= {"KINDS": KINDS, "growth_text": growth_text, "limits": limits, "wording": wording}


def render(request: Request, template: str, status: int = 200, /, **values: Any) -> Response:
    text = _templates.get_template(template).render(path=request.url.path, **values)
    return HTMLResponse(text.encode(errors="replace"), status)
