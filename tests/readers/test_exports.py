"""What other tools write. Each sample follows the tool's documentation, or its own converter."""

import csv
import io
import json

import pandas as pd
import pyarrow as pa
import pytest

import fenlei
from fenlei.errors import FenleiWarning, InputError
from fenlei.readers import labelled
from tests.readers.samples import examples, pairs, write, zipped

TEXTS = ["球队赢得比赛", "股票市场上涨", "球队公司上市", "银行下调利率"]
SEVERAL = [["体育"], ["财经"], ["体育", "财经"], ["财经"]]
SINGLE = [own[:1] for own in SEVERAL]
NAMES = ["体育", "财经"]

pytestmark = pytest.mark.filterwarnings("error::fenlei.FenleiWarning")


def saved(folder, name, rows):
    """Rows of a CSV hold their lists and objects as JSON."""
    if name.endswith(".json"):
        return write(folder / name, json.dumps(rows))
    if name.endswith(".jsonl"):
        return write(folder / name, "".join(f"{json.dumps(row)}\n" for row in rows))
    writer = csv.DictWriter(table := io.StringIO(), list(rows[0]))
    writer.writeheader()
    for row in rows:
        writer.writerow({k: v if isinstance(v, str) else json.dumps(v) for k, v in row.items()})
    return write(folder / name, table.getvalue())


def read(path, **options):
    rows = labelled(examples(path, **options), path.name)
    return [(row.text, sorted(row.labels)) for row in rows]


def annotation(labels, by=1, name="topic", **more):
    result = {"from_name": name, "to_name": "text", "type": "choices", "value": {"choices": labels}}
    return {"completed_by": by, "result": [result], "was_cancelled": False, **more}


def task(text, *annotations):
    return {"id": 1, "data": {"text": text}, "annotations": annotations, "predictions": []}


def chat(text, reply):
    turns = {"system": "Name the category.", "user": text, "assistant": reply}
    return {"messages": [{"role": role, "content": said} for role, said in turns.items()]}


def flags(labels, yes=1, no=0):
    return {name: yes if name in labels else no for name in NAMES}


SHAPES = {
    "label-studio.json": lambda text, own: task(text, annotation(own)),
    "label-studio.csv": lambda text, own: {
        **{"annotation_id": 1, "annotator": 1, "id": 1, "lead_time": 2.5, "text": text},
        "topic": {"choices": own} if own[1:] else own[0],
    },
    "choices-in-a-cell.csv": lambda text, own: {"text": text, "label": {"choices": own}},
    "doccano.jsonl": lambda text, own: {"id": 1, "text": text, "label": own, "Comments": []},
    "doccano.csv": lambda text, own: {
        "id": 1,
        "text": text,
        "label": "#".join(own),
        "Comments": "",
    },
    "older-doccano.jsonl": lambda text, own: {"id": 1, "data": text, "label": own},
    "prodigy.jsonl": lambda text, own: {"text": text, "accept": own, "answer": "accept"},
    "argilla.json": lambda text, own: {
        "fields": {"text": text},
        "responses": {"topic": [{"value": own, "user_id": "u"}]},
        "suggestions": {"topic": {"value": ["科技"]}},
    },
    "flat-argilla.jsonl": lambda text, own: {
        **{"text": text, "topic.responses": [own], "topic.responses.users": ["u"]},
        **{"topic.responses.status": ["submitted"], "topic.suggestion": ["科技"]},
    },
    "spacy.jsonl": lambda text, own: {"text": text, "cats": flags(own, 1.0, 0.0)},
    "spacy-pairs.json": lambda text, own: [text, {"cats": flags(own, True, False)}],
    "chat.jsonl": lambda text, own: chat(text, json.dumps({"labels": own})),
    "fenced-chat.jsonl": lambda text, own: chat(text, f"```json\n{json.dumps(own)}\n```"),
    "prompt-as-turns.jsonl": lambda text, own: {
        "prompt": [{"role": "user", "content": text}],
        "completion": [{"role": "assistant", "content": json.dumps(own)}],
    },
    "paddlenlp.jsonl": lambda text, own: {
        **{"text_a": text, "text_b": "", "question": "", "choices": NAMES},
        "labels": list(map(NAMES.index, own)),
    },
    "ones.csv": lambda text, own: {"id": text, "comment_text": text, **flags(own)},
    "ticks.csv": lambda text, own: {"内容": text, **flags(own, "√", "")},
    "booleans.jsonl": lambda text, own: {"text": text, **flags(own, True, False)},
    "numbered.csv": lambda text, own: {"text": text, "标签1": own[0], "标签2": "".join(own[1:])},
    "longer-names.csv": lambda text, own: {"新闻标题": text, "新闻类别": own},
}


@pytest.mark.parametrize("name", SHAPES)
def test_a_shape_needs_no_flag(tmp_path, name):
    path = saved(tmp_path, name, list(map(SHAPES[name], TEXTS, SEVERAL)))
    assert read(path) == list(zip(TEXTS, SEVERAL, strict=True))
    assert [document.text for document in fenlei.read(path)] == TEXTS


@pytest.mark.parametrize(
    ("content", "labels"),
    [
        ("球队\t体育,体育##新闻\n股票\t财经\n", [["体育", "体育##新闻"], ["财经"]]),
        ("__label__体育, __label__财经 球队\n__label__财经 , 股票\n", [NAMES, ["财经"]]),
        ("球队\t__label__体育 __label__财经\n股票\t__label__财经\n", [NAMES, ["财经"]]),
        ('{"text": "球队", "label": [1, 0, 1]}\n{"text": "股票", "label": [0, 1, 0]}', ["02", "1"]),
        ('{"prompt": "球队", "completion": " 体育"}\n{"prompt": "股票", "completion": " 财经"}', [
            ["体育"], ["财经"],
        ]),
    ],
)  # fmt: skip
def test_lines_of_text_and_labels(tmp_path, content, labels):
    found = read(write(tmp_path / "train.txt", content))
    assert [(text.strip(", "), own) for text, own in found] == [
        ("球队", list(labels[0])),
        ("股票", list(labels[1])),
    ]


def test_doccano_parts_labels_at_a_hash_that_is_no_languages_name(tmp_path):
    path = write(tmp_path / "all.csv", "id,data,label\n1,one,C#编程\n2,two,music#C#编程\n")
    assert read(path) == [("one", ["C#编程"]), ("two", ["C#编程", "music"])]


def test_doccano_quotes_its_fasttext_lines(tmp_path):
    content = '"__label__a one, ""two""\nthree "\n__label__b four __comment__hm\n'
    assert read(write(tmp_path / "all.txt", content)) == [
        ('one, "two"\nthree', ["a"]),
        ("four", ["b"]),
    ]


@pytest.mark.parametrize("labels", [SEVERAL, [own[0] for own in SINGLE]], ids=["several", "one"])
@pytest.mark.parametrize(
    "how",
    ["csv", "json", "parquet", "feather", "excel", "split", "index", "table", "values", "numpy"],
)
def test_whatever_pandas_writes(tmp_path, how, labels):
    frame = pd.DataFrame({"text": TEXTS, "label": labels})
    if how == "numpy":  # lists come back from Parquet as arrays, which print without commas
        pa.Table.from_pandas(frame).to_pandas().to_csv(path := tmp_path / "a.csv")
    elif hasattr(frame, f"to_{how}"):
        getattr(frame, f"to_{how}")(path := tmp_path / f"a.{how.replace('excel', 'xlsx')}")
    else:
        frame.to_json(path := tmp_path / "a.json", orient=how)
    assert read(path) == list(zip(TEXTS, SEVERAL if labels is SEVERAL else SINGLE, strict=True))


def test_what_pandas_writes_without_names(tmp_path):
    labels = [own[0] for own in SINGLE]
    for table in (
        pd.Series(labels, TEXTS),
        pd.DataFrame(zip(TEXTS, labels, strict=True)),
        pd.get_dummies(pd.DataFrame({"text": TEXTS, "label": labels}), columns=["label"]),
    ):
        table.to_csv(path := tmp_path / "a.csv")
        assert read(path) == list(zip(TEXTS, SINGLE, strict=True))


def test_pandas_may_keep_the_texts_as_its_index(tmp_path):
    series = pd.Series([own[0] for own in SINGLE], TEXTS, name="label")
    for table in (series, series.to_frame()):
        table.to_json(path := tmp_path / "a.json")
        assert read(path) == list(zip(TEXTS, SINGLE, strict=True))


def test_a_slip_among_marks_is_named_and_a_total_is_no_example(tmp_path):
    table = "text,体育,财经\n" + "球队,1.00,0\n股票,nan,１\n" * 2
    with pytest.warns(FenleiWarning, match="without a label"):
        found = read(write(tmp_path / "a.csv", f"{table}合计,2,2\n"))
    assert found == [("球队", ["体育"]), ("股票", ["财经"])] * 2
    with pytest.raises(InputError, match=r"line 6.*财经"):
        read(write(tmp_path / "a.csv", f"{table}银行,0,l\n"))


def test_labels_without_any_text_are_refused(tmp_path):
    with pytest.raises(InputError, match="every row with a label has an empty text"):
        read(write(tmp_path / "a.csv", "text,label\n,体育\n"))


def test_datasets_keeps_the_names_of_classes_beside_its_table(tmp_path):
    features = {"info": {"features": {"label": {"names": NAMES, "_type": "ClassLabel"}}}}
    table = pa.table(
        {"text": TEXTS, "label": [0, 1, 0, 1]}, metadata={"huggingface": json.dumps(features)}
    )
    for name in ("dataset_info.json", "state.json"):
        write(tmp_path / name, "{}")
    with pa.ipc.new_stream(tmp_path / "data-00000-of-00001.arrow", table.schema) as stream:
        stream.write(table)
    assert read(tmp_path) == list(zip(TEXTS, SINGLE, strict=True))


def test_a_rejection_is_never_learned(tmp_path):
    answers = [("体育", "accept"), ("财经", "accept"), ("财经", "reject"), ("体育", "ignore")]
    rows = [{"text": t, "label": c, "answer": a} for t, (c, a) in zip(TEXTS, answers, strict=True)]
    rows.append({"text": TEXTS[0], "label": "财经", "answer": "reject"})
    path, project = saved(tmp_path, "a.jsonl", rows), fenlei.Project(tmp_path / "p.fenlei")
    for options in ({}, {"label_column": "label"}):
        with pytest.warns(FenleiWarning, match="2 documents without a label"):
            assert read(path, **options) == list(zip(TEXTS[:2], SINGLE[:2], strict=True))
    stored = project.add(fenlei.read(path)).stored
    assert (stored.categories, stored.pool.new) == ({"体育": 1, "财经": 1}, 2)


def test_skipped_tasks_and_predictions_are_no_labels(tmp_path):
    skipped = task("甲", annotation(["体育"]) | {"was_cancelled": True})
    guessed = task("乙") | {"predictions": [annotation(["体育"])]}
    with pytest.raises(InputError, match="a model's suggestions don't count"):
        read(saved(tmp_path, "a.json", [skipped, guessed]))


def test_one_of_two_questions_must_be_named(tmp_path):
    both = annotation(["体育"], name="desk")
    both["result"] += annotation(["好"], name="mood")["result"]
    path = saved(tmp_path, "a.json", [task("球队", both)])
    with pytest.raises(InputError, match=r"'desk', 'mood' could be the labels.*--label-column"):
        read(path)
    assert read(path, label_column="mood") == [("球队", ["好"])]


def test_annotators_are_the_authors(tmp_path):
    votes = [("a", "财经"), ("b", "体育"), ("c", "体育")]
    answers = [annotation([name], {"id": 1, "email": by}) for by, name in votes]
    project = fenlei.Project(tmp_path / "p.fenlei")
    with pytest.warns(FenleiWarning, match="annotators disagree"):
        project.add(fenlei.read(saved(tmp_path, "a.json", [task("球队", *answers)])))
    labels = project.labels()
    assert sorted((label.by, *label.document.labels) for label in labels) == votes
    assert [label.by for label in labels if label.state == "stands"] == ["b"]


def test_doccano_zips_a_file_for_each_annotator(tmp_path):
    def file(*labels):
        return "\n".join(map(json.dumps, map(SHAPES["doccano.jsonl"], TEXTS, labels)))

    files = {"a.jsonl": file(["体育"], []), "b.jsonl": file([], ["财经"])}
    project = fenlei.Project(tmp_path / "p.fenlei")
    project.add(fenlei.read(write(tmp_path / "export.zip", zipped(files))))
    found = sorted((label.by, *label.document.labels) for label in project.labels())
    assert found == [("a", "体育"), ("b", "财经")]


@pytest.mark.parametrize("name", ["a.jsonl", "a.csv"])
def test_a_column_may_be_a_dotted_path(tmp_path, name):
    row = {"post": {"parts": ["球队", "上市"]}, "meta": {"tags": [{"n": "体育"}, {"n": "财经"}]}}
    path = saved(tmp_path, name, [row])
    paths = {"text_columns": ["post.parts"], "label_column": "meta.tags.n"}
    assert read(path, **paths) == [("球队\n上市", NAMES)]
    paths = {"text_columns": ["post.parts.0"], "label_column": "meta.tags.-1.n"}
    assert read(path, **paths) == [("球队", ["财经"])]


def test_a_refusal_lists_the_paths(tmp_path):
    with pytest.raises(InputError, match=r"'post\.words'"):
        read(saved(tmp_path, "a.jsonl", [{"post": {"words": "球队"}, "n": 1}]))


@pytest.mark.parametrize(
    "row",
    [
        {"question": "球队", "answer": "赢了", "label": "体育"},
        {"id": "1", "data": "2024-01-01", "content": "球队", "label": "体育"},
        {"text": "球队", "cats": "3", "category": "体育"},
        {"text": "球队", "input": "a", "output": "b", "label": "体育"},
        {"text": "球队", "vip": "1", "new": "0", "label": "体育"},
        {"keyword": "球队", "category": "体育"},
        {"text": "球队", "cats": ["Tom"], "类别": "体育"},
        {"text": "球队", "label": "体育", "label-suggestion": "财经", "poll.responses": 3},
        {"text": "球队", "label": "体育", "data": {"site": "a"}, "predictions": []},
        {"text": "球队", "label": "体育", "fields": {"site": "a"}, "responses": []},
        {"text": "球队", "label": "体育", "annotation": "a", "annotation_agent": "b"},
        {"input": "球队", "output": "赢了", "intent": "体育"},
    ],
)
def test_an_ordinary_row_is_no_export(tmp_path, row):
    assert pairs(examples(saved(tmp_path, "a.csv", [row]))) == [("球队", ("体育",))]


def test_an_answer_may_happen_to_be_prodigys_word(tmp_path):
    answers = zip(TEXTS, ["Ignore", "Call us", "Wait", "Pay"], SINGLE, strict=True)
    rows = [{"question": text, "answer": said, "label": own} for text, said, own in answers]
    assert read(saved(tmp_path, "a.jsonl", rows)) == list(zip(TEXTS, SINGLE, strict=True))


def test_a_text_may_hold_a_markdown_table(tmp_path):
    text = "比分\n| a | b |\n|---|---|\n| 1 | 2 |"
    assert read(saved(tmp_path, "a.csv", [{"text": text, "label": "体育"}])) == [(text, ["体育"])]


def test_label_studios_inputs_are_no_labels(tmp_path):
    rows = [
        {"text": text, "category": "ab"[n % 2], "id": n, "sentiment": own[0], "annotator": 1}
        | {"annotation_id": n}
        for n, (text, own) in enumerate(zip(TEXTS, SINGLE, strict=True))
    ]
    expected = list(zip(TEXTS, SINGLE, strict=True))
    assert read(saved(tmp_path, "min.json", rows)) == expected
    sheet = saved(tmp_path, "flat.csv", [dict(sorted(row.items())) for row in rows])
    with pytest.raises(InputError, match=r"'category'.*'sentiment'"):
        read(sheet)
    assert read(sheet, label_column="sentiment") == expected


@pytest.mark.parametrize(
    ("name", "unfinished"),
    [
        ("doccano.jsonl", {"label": []}),
        ("longer-names.csv", {"新闻类别": "#N/A"}),
        ("longer-names.csv", {"新闻类别": "#REF!"}),
        ("argilla.json", {"responses": {"topic": {"value": [["科技"]], "status": ["draft"]}}}),
        ("argilla.json", {"status": "pending"}),
    ],
)
def test_one_unfinished_row_among_many_is_not_learned(tmp_path, name, unfinished):
    rows = [
        SHAPES[name](f"{text}{n}", own)
        for n in "甲乙"
        for text, own in zip(TEXTS, SEVERAL, strict=True)
    ]
    with pytest.warns(FenleiWarning, match="left out 1 doc"):
        assert (
            len(
                read(
                    saved(tmp_path, name, [*rows, SHAPES[name]("今天下雨", ["科技"]) | unfinished])
                )
            )
            == 8
        )


def test_an_arrow_file_as_polars_saves_it(tmp_path):
    import polars as pl

    pl.DataFrame({"text": ["股票上涨", None], "n": [1, 2]}).write_ipc(tmp_path / "a.arrow")
    assert [(d.text, d.error) for d in fenlei.read(tmp_path / "a.arrow")] == [
        ("股票上涨", None),
        ("", None),
    ]
