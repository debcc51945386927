"""The page as a file, with no browser."""

import json
import re
from html.parser import HTMLParser

from compat_matrix.analysis.findings import findings
from compat_matrix.render.page import render
from support.documents import stack, trap


class Elements(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.found = []
        self.feed(page)

    def handle_starttag(self, tag, attrs):
        self.found.append((tag, dict(attrs)))


def test_the_page_refers_to_no_other_file():
    page = render(trap())
    addresses = [each[name] for _, each in Elements(page).found for name in ("src", "href") if name in each]
    assert addresses == ["data:,"]
    assert not re.search(r"url\(|@import|^import ", page, re.MULTILINE)


def test_the_findings_can_be_read_without_javascript():
    fallback = re.search("<noscript>(.*)</noscript>", render(trap()), re.DOTALL)[1]
    assert re.findall("<li>(.*?)</li>", fallback) == [finding.text for finding in findings(trap())]


def test_the_title_names_a_package_with_the_extra_that_it_was_pinned_with():
    results = stack({"ray": "2.9.0"}, {"r": "pass"}, requirements=("ray[rllib]==2.9.0", "other[cli]"))
    assert "<h1>Compatibility of ray[rllib]</h1>" in render(results)


def test_text_adds_no_element_and_can_be_encoded():
    text = "</script></title></noscript><!--<script>$data ${style}\x01\x00"
    page = render(stack({text[:-2]: "1"}, {text[:-2]: f"ValueError: {text}"}))
    plain = render(stack({"lib": "1"}, {"r": "ValueError: no"}))
    assert [tag for tag, _ in Elements(page).found] == [tag for tag, _ in Elements(plain).found]
    data = json.loads(re.search(rb'application/json">(.*?)</script>', page.encode())[1])
    assert data["errors"][0]["text"] == f"ValueError: {text[:-2]}\ufffd\ufffd"


def test_what_cells_share_is_stored_once():
    spec = {"error": "ValueError: no", "log_tail": "the same tail"}
    page = render(stack({"lib": "1"}, {f"r{number}": spec for number in range(50)}, lock={"rare-name": "1"}))
    assert (page.count("the same tail"), page.count("rare-name")) == (1, 1)
