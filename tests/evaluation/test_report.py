from dataclasses import replace
from html.parser import HTMLParser

import pytest

from fenlei.errors import InputError
from fenlei.evaluation.report import write_report
from fenlei.records import Decision, Document, FiredRule, TermShare, Why


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.texts = [], set(), []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes.update(name for name, _ in attributes)

    def handle_data(self, data):
        self.texts.append(data)


@pytest.fixture
def report(tmp_path):
    def write(cases, why=None, title="Test"):
        """Each case is (text, true labels, labels given, confidence)."""
        documents = [Document(text, labels=truth) for text, truth, _, _ in cases]
        decisions = {
            text: Decision(text, "filed" if given else "none", given, confidence)
            for text, _, given, confidence in cases
        }
        asked = []

        def explain(mistaken):
            asked.extend(document.text for document in mistaken)
            return [replace(decisions[document.text], why=why) for document in mistaken]

        write_report(tmp_path / "report.html", documents, list(decisions.values()), explain, title)
        return Page((tmp_path / "report.html").read_text(encoding="utf-8")), asked

    return write


def test_only_the_surest_mistakes_are_explained(report):
    cases = [(f"t{i}", ("a",), ["b" if i % 2 else "a"], i / 100) for i in range(100)]
    page, asked = report(cases, Why("b", phrases=(TermShare("t", 0.5, ((0, 1),)),)))
    assert asked == [f"t{i}" for i in range(99, 59, -2)]
    assert (page.tags.count("svg"), page.tags.count("article")) == (3, 20)
    assert {"50.0%", "a → b: 50", "t +0.50"} <= set(page.texts)


def test_users_text_stays_text_and_nothing_is_fetched(report):
    odd = "</title><blink x='\">&lt;"
    shares = (TermShare(odd, 1, ((0, 5),)),)
    why = Why(odd, 1, 0, shares, (FiredRule(odd, 1),), odd, (odd,), shares)
    page, _ = report([(odd + "\udc80", (odd,), [odd + "2"], 0.9)], why, title=odd)
    assert not {"blink", "script", "link", "img"} & set(page.tags)
    assert not {"src", "href"} & page.attributes
    assert page.texts.count(odd) >= 6


def test_many_categories_are_all_there_and_the_page_stays_small(report):
    cases = [(f"t{i}", (f"c{i}",), [f"c{i - i % 2}"], 0.5) for i in range(150)]
    page, _ = report(cases)
    assert {f"c{i} → c{i - i % 2}: 1" for i in range(150)} <= set(page.texts)
    assert page.tags.count("details") == 2 and page.tags.count("rect") < 200


@pytest.mark.parametrize(("truth", "given"), [(("a",), ["a"]), ((), [])])
def test_no_mistakes(report, truth, given):
    page, asked = report([("text", truth, given, 1.0)])
    assert "There are none." in page.texts and not asked


def test_unlabelled_documents_are_refused(report, tmp_path):
    with pytest.raises(InputError, match="no label"):
        report([("text", None, ["a"], 1.0)])
    assert not list(tmp_path.iterdir())
