import pytest

from fenlei.errors import FenleiWarning
from fenlei.readers import read_rules
from fenlei.readers.keyword_tables import split_keywords
from fenlei.rules.checks import check_rules
from fenlei.rules.parser import parse_rules
from tests.readers.samples import workbook, write

PLAIN = ['"比赛" or "冠军" or "联赛" -> "体育"', '"股票" or "基金" -> "财经"']
EXCLUDING = ['("比赛" or "冠军") and not "电竞" -> "体育"', '"股票" or "基金" -> "财经"']

pytestmark = pytest.mark.filterwarnings("error::fenlei.FenleiWarning")


def rules(path, **options):
    return list(filter(None, read_rules(path, **options).splitlines()))


@pytest.mark.parametrize("kind", ["csv", "xlsx"])
@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ("序号,分类名称,关键词列表\n1,体育,比赛/冠军/联赛\n2,财经,股票|基金", PLAIN),
        ("类别,关键词1,关键词2,关键词3\n体育,比赛,冠军,联赛\n财经,股票,基金,", PLAIN),
        ("一级分类,二级分类,关键词\n新闻,体育,比赛 冠军 联赛\n新闻,财经,股票或基金", PLAIN),
        ("财经,体育\n股票,比赛\n基金,冠军\n,联赛", PLAIN[::-1]),
        ("体育,财经\n比赛、冠军、联赛,股票、基金", PLAIN),
        ("体育关键词,财经关键词\n比赛,股票\n冠军,基金\n联赛,", PLAIN),
        ("类别,体育,财经\n关键词,比赛,股票\n,冠军,基金\n,联赛,", PLAIN),
        ("词表\n\n序号,财经,体育\n1,股票,比赛\n2,基金,冠军\n3,,联赛", PLAIN[::-1]),
        ("类别,关键词,排除词\n体育,比赛、冠军,电竞\n财经,股票、基金,无", EXCLUDING),
        ("Category,Exclude,Keywords,Notes\n体育,电竞,比赛;冠军,x\n财经,,股票;基金,y", EXCLUDING),
        ("类别,体育,财经\n关键词,比赛、冠军,股票、基金\n排除词,电竞,", EXCLUDING),
        ("体育,排除词,财经\n比赛,电竞,股票\n冠军,,基金", EXCLUDING),
        ("类别,关键词,必须包含\n体育,比赛,球", ['"比赛" and "球" -> "体育"']),
    ],
)
def test_tables_as_people_keep_them(tmp_path, kind, table, expected):
    if kind == "csv":
        path = write(tmp_path / "r.csv", table, "gb18030")
    else:
        path = workbook(tmp_path / "r.xlsx", 词表=[line.split(",") for line in table.split("\n")])
    assert rules(path) == expected


@pytest.mark.parametrize(
    "content",
    [
        "Here they are:\n\n| 类别 | 关键词 |\n|:--|---|\n"
        "| 体育 | 比赛\\|冠军、联赛 |\n| 财经 | 股票、基金 |\n",
        "```tsv\n类别\t关键词\n体育\t比赛、冠军、联赛\n财经\t股票、基金\n```\n",
    ],
)
def test_a_table_copied_from_a_chat(tmp_path, content):
    assert rules(write(tmp_path / "r.txt", content)) == PLAIN


def test_a_file_without_keywords_is_named(tmp_path):
    with pytest.warns(FenleiWarning, match="holds no keywords"):
        assert not rules(write(tmp_path / "r.csv", "类别,关键词\n"))


def test_lines_that_list_keywords(tmp_path):
    assert rules(write(tmp_path / "r.txt", "体育：比赛、冠军、联赛\n财经: 股票, 基金\n")) == PLAIN


def test_a_full_table_without_a_header_may_run_either_way(tmp_path):
    path = write(tmp_path / "r.csv", "体育,财经\n比赛,股票\n冠军,基金\n")
    with pytest.warns(FenleiWarning, match="'体育', '财经', give --keywords-by column"):
        assert rules(path)[0] == '"财经" -> "体育"'
    by_column = ['"比赛" or "冠军" -> "体育"', '"股票" or "基金" -> "财经"']
    assert rules(path, by="column") == rules(path, known={"体育", "财经"}) == by_column


def test_a_name_that_looks_like_a_list_does_not_turn_the_table(tmp_path):
    path = write(tmp_path / "r.csv", "体育,比赛\n文化、艺术,展览、戏剧\n科技,芯片\n")
    with pytest.warns(FenleiWarning, match="--keywords-by"):
        assert rules(path)[1] == '"展览" or "戏剧" -> "文化、艺术"'


def test_a_column_that_makes_no_rule_is_named(tmp_path):
    with pytest.warns(FenleiWarning, match="no use was made of '权重'"):
        found = rules(write(tmp_path / "r.csv", "类别,关键词,权重\n体育,比赛,5\n"))
    assert found == ['"比赛" -> "体育"']


@pytest.mark.parametrize("keyword", ["元/吨", "TCP/IP", "不可或缺的", "Real Madrid"])
def test_one_keyword_stays_whole(keyword):
    assert split_keywords([f"{keyword}、球"]) == [keyword, "球"]


@pytest.mark.parametrize(
    ("keyword", "hinted"),
    [("NBA CBA", 1), ("足球|篮球", 1), ("足球或篮球", 1), ("New York", 0), ("元/吨", 0)],
)
def test_a_rule_whose_keyword_looks_like_several_gets_a_hint(keyword, hinted):
    notes = check_rules(parse_rules(f'"{keyword}" -> 体育'), multi_label=False, fold=str.lower)
    assert [keyword in note for note in notes] == [True] * hinted
