"""Finding documents, labelling them in bulk, and hunting for a rare category."""

import csv
import random
import shutil

import pytest

import fenlei
from fenlei import Document, FenleiError, FenleiWarning
from fenlei.project.current.knowledge import knowledge_of
from fenlei.project.labels.contents import Contents
from fenlei.project.search.labelling import take_back
from fenlei.project.store.database import transaction
from fenlei.rules.parser import parse_search
from fenlei.rules.printing import format_condition
from fenlei.rules.syntax import ColumnTest, holds
from tests.cli.running import run_here
from tests.project.samples import WORDS, headlines, standing

RARE = ["小区停水三天", "楼里停水漏水", "水管漏水严重", "水管爆裂抢修", "抢修供水管道"]
POOL = [text for name in ("体育", "财经") for text, _ in headlines(name, 60, 1)] + RARE
EXAMPLES = headlines("体育", 20) + headlines("财经", 20)


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    project = fenlei.Project(tmp_path_factory.mktemp("search") / "news.fenlei")
    pool = [
        Document(t, str(n), fields={"渠道": "热线网站"[n % 2 * 2 :][:2]})
        for n, t in enumerate(POOL)
    ]
    project.train(EXAMPLES, pool=pool, estimated_precision=0.9, by="甲")
    project.train(precision=0)
    return project.path


@pytest.fixture
def project(base, tmp_path):
    return fenlei.Project(shutil.copy(base, tmp_path))


def texts(found):
    return [match.text for match in found]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("停水 小区", "停水 and 小区"),
        ("停水，漏水 小区", "停水 or 漏水 and 小区"),
        ("停水 或 漏水", "停水 or 漏水"),
        ("(停水 | 漏水) not 小区", "(停水 or 漏水) and not 小区"),
        ('#12 if "或"', '"#12" and "if" and 或'),
        ("渠道 = 热线 水管", "渠道 = 热线 and 水管"),
    ],
)
def test_plain_words_are_a_condition(typed, meant):
    assert format_condition(parse_search(typed)) == meant


def test_a_search_is_its_plain_reference(project):
    chance, every = random.Random(0), list(project.find())
    assert {match.text for match in every} == {*POOL, *dict(EXAMPLES)}
    words = [*WORDS["体育"].split()[:5], *WORDS["财经"].split()[:3], "渠道 = 热线"]

    def condition(depth):
        if not depth or chance.random() < 0.3:
            return chance.choice(["", "not "]) + chance.choice(words)
        return f"({condition(depth - 1)} {chance.choice(['and', 'or', ''])} {condition(depth - 1)})"

    def present(match):
        cell = (match.document.fields or {}).get("渠道")
        return lambda word: (
            word.value == cell if isinstance(word, ColumnTest) else word in match.text
        )

    for _ in range(30):
        parsed = parse_search(typed := condition(2))
        assert texts(project.find(typed)) == [m.text for m in every if holds(parsed, present(m))]


def test_matches_are_marked_and_counted_as_they_are_classified(project):
    project.teach([(RARE[0] + "！", "供水")])  # it answers for a near-duplicate in the pool
    found = project.find("球队 or 股票 or 停水")
    assert {m.text[a:b] for m in found for a, b in m.offsets} == {"球队", "股票", "停水"}
    given = [decision.labels for decision in project.classify(texts(found))]
    assert [match.decision.labels for match in found] == given
    assert found.categories["供水"] == 2
    for name, count in found.categories.items():
        assert count == given.count([name] if name else [])
        assert len(project.find("球队 or 股票 or 停水", category=name)) == count


def test_filters(project):
    project.teach([(POOL[0], "财经"), (POOL[1], [])], by="乙")
    project.audit([(POOL[2], "体育")], by="乙")
    project.add(machine_labels=[(POOL[3], "体育")], by="机器")
    assert texts(project.find(by="乙")) == POOL[:3]
    assert texts(project.find(by="乙", label="财经")) == POOL[:1]
    assert texts(project.find(label="")) == [POOL[1]]
    assert texts(project.find(among="audit")) == [POOL[2]]
    assert texts(project.find(among="machine", by="机器")) == [POOL[3]]
    status, every = project.status(), list(project.find())
    assert len(project.find(among="pool")) == status.pool
    assert len(project.find(among="examples")) == status.examples
    assert texts(project.find(columns={"渠道": "网站"})) == POOL[1::2]
    assert texts(project.find(status="none")) == [m.text for m in every if not m.decision.labels]
    unsure = [match.text for match in every if match.decision.confidence <= 0.99]
    assert texts(project.find(confidence=(0, 0.99))) == unsure != []


@pytest.mark.parametrize(
    ("asked", "said"),
    [
        ({"match": "(停水"}, "bracket"),
        ({"match": "停水 -> 供水"}, "no arrow"),
        ({"match": "来源 = 热线"}, "column 来源"),
        ({"category": "體"}, "體"),
        ({"status": "done"}, "filed, review, none"),
        ({"confidence": (0.9, 0.1)}, "from 0 to 1"),
    ],
)
def test_a_search_that_cannot_be_meant_says_why(project, asked, said):
    with pytest.raises(FenleiError, match=said):
        project.find(**asked)


def test_the_likest_come_first(project):
    found = project.find(like="水管漏水了")
    assert found[0].text == "水管漏水严重" and {*texts(found)} <= {*RARE}
    assert found[0].offsets and found[0].likeness > found[-1].likeness
    assert not project.find(like="zebra")


def test_the_index_follows_every_kind_of_change(project):
    def listed(opened):
        found = opened.find()
        return [match.to_dict() for match in found], found.categories, found.labels, found.authors

    for change in (
        lambda: project.label_found(project.find("停水"), ["供水"], by="乙"),
        lambda: project.teach([("新来的一条", "体育")]),
        lambda: project.rename("体育", "运动"),
        lambda: project.move("运动", "新闻"),
        project.undo,
        lambda: project.forget(["新来的一条"]),
        lambda: project.forget([RARE[0]], erase=True),
    ):
        listed(project)
        change()
        assert listed(project) == listed(fenlei.Project(project.path))


def test_a_parent_takes_in_its_children(project):
    project.set_taxonomy({"体育": "新闻", "财经": "新闻"})
    assert project.find().labels == {"新闻": 40, "体育": 20, "财经": 20}
    assert len(project.find(label="新闻")) == 40


def test_bulk_labels_are_one_change_and_bend_no_estimate(project):
    before, estimate = standing(project), project.status().estimate
    taught = project.label_found(found := project.find("球队", among="pool"), ["体育"], by="乙")
    assert taught.count == len(found) > 10 and taught.change == project.log()[-1]
    assert {(each.how, each.by) for each in project.labels(taught.change.number)} == {
        ("found", "乙")
    }
    project.train()
    after = project.status().estimate
    assert (after.documents, after.picked) == (estimate.documents, len(found))
    project.undo(change=taught.change.number)
    assert standing(project) == before


def test_found_labels_tell_no_sizes_even_beside_few_examples(tmp_path):
    project = fenlei.Project(tmp_path / "few.fenlei")
    project.add(EXAMPLES[18:22], pool=POOL)
    project.label_found(project.find("球队", among="pool"), ["体育"])
    project.label_found(project.find("停水"), ["供水"])
    with transaction(project.path) as opened:
        knowledge = knowledge_of(Contents.read(opened))
    assert knowledge.targets[knowledge.uncorrected].sum(axis=0).tolist() == [2, 2, 2]


def test_bulk_labels_spare_what_was_labelled_since_the_search(project):
    found = project.find("停水")
    project.teach([(RARE[0], "财经")], by="丙")
    with pytest.warns(FenleiWarning, match="Others have labelled 1"):
        change = project.label_found(found, ["供水"], by="乙").change
    assert [standing(project)[text] for text in RARE[:2]] == [("财经",), ("供水",)]
    project.teach([(POOL[0], "体育")], by="丙")
    project.train()
    with transaction(project.path, write=True) as opened:
        take_back(opened, change.number)
    assert standing(project).keys() & POOL == {RARE[0], POOL[0]}
    assert "供水" not in project.model.categories


@pytest.mark.parametrize("trained", [True, False])
def test_a_sheet_of_matches_is_corrected_and_taught(project, tmp_path, trained):
    if not trained:
        project = fenlei.Project(tmp_path / "new.fenlei")
        project.add(pool=POOL)
    project.label_found(project.find("小区"), ["供水"])
    project.find("水").write(sheet := tmp_path / "found.csv")
    rows = list(csv.DictReader(sheet.read_text("utf-8-sig").splitlines()))
    cells = {row["text"]: row for row in rows}
    assert cells.keys() == {*RARE} and cells[RARE[0]]["fenlei_labels"] == "供水"
    cells[RARE[3]]["fenlei_labels"] = "供水"
    with sheet.open("w", encoding="utf-8-sig", newline="") as file:
        (writer := csv.DictWriter(file, rows[0])).writeheader()
        writer.writerows(rows)
    with pytest.raises(FenleiError, match="--overwrite"):
        project.find("水").write(sheet)
    change = project.teach(fenlei.read(sheet)).change
    assert [(each.document.text, each.how) for each in project.labels(change.number)] == [
        (RARE[3], "found")
    ]


def test_each_answer_leads_to_the_next_of_a_rare_category(project):
    met = []
    for _ in RARE:
        (match,) = project.seek("报修", like="小区", count=1)
        met.append(match.text)
        project.label_found([match], ["报修"])
    assert sorted(met) == sorted(RARE)
    first, second = project.seek("体育", count=2)
    assert first.text in POOL[:60] and first.key not in [
        m.key for m in project.seek("体育", passed=[first])
    ]
    assert second.document.labels is None


def test_the_command_lists_writes_and_labels(project, capfd, tmp_path):
    done = run_here(capfd, "find", project.path, "--match", "停水", "--format", "jsonl")
    assert [row["text"] for row in done.rows] == RARE[:2] and "2 matches" in done.err
    shown = run_here(
        capfd, "find", project.path, "--like", "水管爆裂", "--top", 1, "--format", "table"
    )
    assert shown.out.startswith("«水管»") and shown.out.count("\n") == 1
    run_here(capfd, "find", project.path, "--label", "体育", "-o", tmp_path / "out.jsonl")
    assert len((tmp_path / "out.jsonl").read_bytes().splitlines()) == 20
    assert run_here(capfd, "find", project.path, "-o", project.path).code == 1
    run_here(capfd, "find", project.path, "--match", "漏水", "--label-as", "供水")
    assert texts(project.find(label="供水")) == RARE[1:3]


def test_the_label_command_hunts_and_undoes(project, capfd, monkeypatch):
    keys = iter(["", "", "u", "", "s", "q"])
    monkeypatch.setattr("fenlei.cli.label._read_key", lambda: next(keys))
    done = run_here(capfd, "label", project.path, "--category", "报修", "--like", "小区")
    assert "2 found so far" in done.err and "Stored 2 labels" in done.err
    found = texts(project.find(label="报修"))
    assert len(found) == 2 and {*found} < {*RARE}
