import pytest
from rich.cells import cell_len

from fenlei.records import FiredRule, TermShare, Why
from fenlei.writers.evidence import marked_excerpt
from tests.writers.samples import TEXT, WHY, result, unreadable, write_decisions


@pytest.fixture
def shown(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    for name in ("FORCE_COLOR", "NO_COLOR", "TTY_COMPATIBLE"):
        monkeypatch.delenv(name, raising=False)

    def show(*results):
        write_decisions(results, path=None, format="table")
        return capsys.readouterr().out

    return show


def test_rows_line_up_and_fit(shown):
    lines = shown(
        result("长" * 500, id="folder/" * 20 + "a.html"), result(labels=["x"])
    ).splitlines()
    assert len(lines) == 3 and max(map(cell_len, lines)) <= 80
    assert len({cell_len(line.split("0.97")[0]) for line in lines[1:]}) == 1
    assert "a.html" in lines[1] and lines[2].endswith(TEXT)


def test_an_explanation(shown):
    lines = shown(result(why=WHY), unreadable()).splitlines()
    assert [line.strip() for line in lines if line.strip()] == [
        "1  filed  体育  0.97",
        "[国足赢]得«比赛»，{股票}上涨",
        "rule 3: 比赛 -> 体育",
        "for 体育: 国足 +0.70, 足赢 +0.50",
        "against 体育: 股票 -0.20",
        "sentence: 国足赢得比赛",
        "margin: +1.00, of which bias -0.10 and other words +0.10",
        "2  unreadable",
        "error: a PDF",
    ]


def test_colour_takes_the_place_of_brackets(shown, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    assert "\x1b[1;32m国足赢\x1b[0m得" in shown(result(why=WHY))


def test_users_text_is_neither_markup_nor_control(shown):
    odd = "[/b]:cat:\x1b\x9b\x07\u202e\udc80"
    shares = (TermShare(odd, 1),)
    why = Why(odd, 1, 0, shares, (FiredRule(odd, 1),), odd * 2, (odd,), shares)
    output = shown(*(result(odd, id=odd, labels=[odd], why=each) for each in (None, why)))
    assert output.count("[/b]:cat:") == 12
    assert output.replace("\n", "").isprintable()


def test_overlapping_spans_add_up():
    why = Why(phrases=(TermShare("ab", 0.3, ((0, 2),)), TermShare("bc", -0.5, ((1, 3),))))
    assert marked_excerpt("abcd", why) == [("a", "for"), ("bc", "against"), ("d", "plain")]


def test_the_excerpt_goes_where_the_evidence_is():
    text = "weak" + "." * 5000 + "strong" + "." * 5000
    why = Why(phrases=(TermShare("strong", 1, ((5004, 5010),)), TermShare("weak", 0.2, ((0, 4),))))
    runs = marked_excerpt(text, why, 100)
    assert ("strong", "for") in runs and runs[0] == runs[-1] == ("…", "plain")
    assert sum(len(run) for run, _ in runs) == 102
