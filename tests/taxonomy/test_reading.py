"""Taxonomy files, as people write them."""

import pytest
from xlsxwriter import Workbook

from fenlei.errors import FenleiError, FenleiWarning, InputError
from fenlei.readers.taxonomies import read_taxonomy
from fenlei.tree import Tree

TREE = {"体育": "", "足球": "体育", "体育/其他": "体育", "财经": "", "财经/其他": "财经"}


@pytest.fixture
def read(tmp_path):
    def read(content, name="tree.csv", encoding="utf-8"):
        (tmp_path / name).write_bytes(content.encode(encoding))
        return read_taxonomy(tmp_path / name)

    return read


def parents(taxonomy):
    return {name: each["parent"] for name, each in taxonomy.items()}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "category,parent\n体育,\n足球,体育\n其他,体育\n财经,\n其他,财经\n"),
        ("a.csv", "分类表\n\n上级;类别\r\n体育;足球\r\n体育;其他\r\n无;体育\r\n;财经\r\n财经;其他"),
        ("a.csv", "id,name,parent_id\n1,体育,0\n2,足球,1\n3,其他,1\n4,财经,0\n5,其他,4\n"),
        ("a.csv", "一级分类,二级分类\n体育,足球\n体育,其他\n财经,其他\n"),
        ("a.csv", "Level 2,Level 1\n足球,体育\n其他,体育\n其他,财经\n"),
        ("a.csv", "category,subcategory\n体育,\n,足球\n,其他\n财经,其他\n"),
        ("a.csv", "领域,细目,说明\n体育,足球,\n体育,其他,\n财经,其他,\n"),
        ("a.tsv", "体育\t足球\n体育\t其他\n财经\t其他\n"),
        ("a.txt", "category,parent\n体育,\n足球,体育\n其他,体育\n财经,\n其他,财经\n"),
        ("a.txt", "体育\n\t足球\n\t其他\n\n财经\n\t其他\n"),
        ("a.txt", "# 分类\n- 体育\n  - 足球\n  - 其他\n- 财经\n  - 其他\n"),
        ("a.txt", "体育：\n\u3000足球\n\u3000其他\n财经\n    其他\n"),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_every_layout_gives_the_same_tree(read, name, content, encoding):
    assert parents(read(content, name, encoding)) == TREE


def test_a_workbook_with_merged_cells(tmp_path):
    with Workbook(tmp_path / "tree.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["一级", "二级", "关键词"])
        sheet.merge_range(1, 0, 2, 0, "体育")
        sheet.write_column(1, 1, ["足球", "其他", "其他"])
        sheet.write(3, 0, "财经")
        sheet.write(1, 2, "射门、点球")
    taxonomy = read_taxonomy(tmp_path / "tree.xlsx")
    assert parents(taxonomy) == TREE
    assert taxonomy["足球"]["keywords"] == ["射门", "点球"]


def test_descriptions_and_keywords(read):
    sheet = read('category,parent,description,keywords\nA/B,,All of it,"red card; goal"\n')
    assert sheet == {
        "A/B": {"parent": "", "description": "All of it", "keywords": ["red card", "goal"]}
    }
    assert read("sport\n  golf: clubs, holes\n", "a.txt")["golf"]["description"] == "clubs, holes"


def test_a_child_may_have_its_parents_name(read):
    assert parents(read("category,parent\n体育,\n体育,体育\n")) == {"体育": "", "体育/体育": "体育"}


def test_a_shared_name_is_a_parent_by_its_path(read):
    start = "category,parent\na,\nb,\nx,a\nx,b\n"
    assert parents(read(f"{start}y,b/x\n"))["y"] == "b/x"
    with pytest.raises(InputError, match=r"row 6.*one of: a/x, b/x"):
        read(f"{start}y,x\n")


@pytest.mark.parametrize(
    ("content", "fault"),
    [
        ("category,parent\na,\nb,c\n", "row 3: The parent of b is c"),
        (
            "category,parent\nz,\ny,a\na,c\nb,a\nc,b\n",
            "row 4: a would be under itself: a > b > c > a",
        ),
        ("category,parent\na,a\n", "row 2: a would be under itself"),
        ("category,parent\na,\n,a\n", "row 3: The category's name is missing"),
        ("category,parent\na,\nb,a,c\n", "row 3"),
        ("level 1,level 2,level 3\na,,c\n", "row 2: The level above c is empty"),
        ("category,parent\n", "names no category"),
        ("", "names no category"),
        ("golf,sport\ntennis,sport\nbonds,money\n", "Name the columns category and parent"),
        ("parent,description\na,b\n", "no column of categories"),
    ],
)
def test_a_fault_is_named_by_its_row(read, content, fault):
    with pytest.raises(InputError, match=fault):
        read(content)


def test_a_column_that_might_be_a_level_is_named(read):
    with pytest.warns(FenleiWarning, match="not used: area"):
        assert parents(read("area,category\nx,a\n")) == {"a": ""}


def test_a_title_above_bare_levels_is_named(read):
    with pytest.warns(FenleiWarning, match="分类表 at its top counts as a category"):
        read("分类表\n体育,足球\n体育,篮球\n")


def test_labels_are_found_by_name_or_path():
    tree = Tree(TREE, "##")
    labels = ["足球", "体育##足球", "体育/足球", "体育 > 其他", "财经 ## 其他", "新"]
    assert list(map(tree.find, labels)) == [*["足球"] * 3, "体育/其他", "财经/其他", "新"]
    assert tree.grown(["体育##网球"]).path("体育##网球") == ("体育", "体育##网球")
    with pytest.raises(FenleiError, match="体育/其他, 财经/其他"):
        tree.find("其他")


def test_a_list_of_paths_is_a_tree_only_with_its_separator(read):
    taxonomy = read("体育##足球##中超\n体育##篮球\n", "labels.txt")
    assert not Tree.of(taxonomy, None).inner
    assert Tree.of(taxonomy, "##").shown("体育##足球##中超") == "体育 > 足球 > 中超"
