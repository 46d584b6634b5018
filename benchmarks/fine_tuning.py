"""A fine-tuned teacher, beside the default model and the same encoder fine-tuned plainly."""

import random
import time
import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from benchmarks.harness import corpora, shapes, word_vectors
from benchmarks.harness.cache import work_folder
from benchmarks.harness.shapes import Draw
from benchmarks.harness.tables import Table, markdown, percent
from fenlei.pretrained.vectors.hub import SMALL_ENGLISH
from fenlei.training.encoder.tuning import Tuning
from fenlei.training.knowledge import gather
from fenlei.training.settings import Settings
from fenlei.training.trainer import learn

PACKAGES = ("torch", "transformers", "setfit")
TEXTS, TESTS = 4900, 1700
TASKS = (("qic", 300), ("qic", 1000), ("labour", 300), ("banking77", 770), ("thucnews", 300))
COMPARED = (("qic", 300), ("banking77", 770))
Answers = Callable[[Sequence[str]], Sequence[Sequence[str]]]


class Kept(list[Tuning]):
    """One tuning serves both as a teacher and in the model."""

    exactly = True
    keep = list.append


def draw(data: Path, name: str, size: int) -> Draw:
    corpus, rng = shapes.load(data, name, False), random.Random(0)
    rows, test = (rng.sample(split, len(split)) for split in (corpus.train, corpus.test))
    if name == "banking77":  # as many of each category
        names = {each.labels[0] for each in rows}
        chosen = shapes.first(rows, dict.fromkeys(names, size // len(names)))
        keys = {each.key for each in chosen}
        rows = [*chosen, *(each for each in rows if each.key not in keys)]
    pool = [replace(each, labels=None) for each in rows[size:TEXTS]]
    return Draw(rows[:size], {}, [], pool, test[:TESTS])


def measured(drawn: Draw, train: Callable[[], Answers]) -> dict[str, float]:
    start = time.process_time()
    answers, trained = train(), time.process_time()
    answers(corpora.texts(drawn.test[:5]))  # loads what it needs
    asked = time.process_time()
    f1 = corpora.f1(drawn.test, answers(corpora.texts(drawn.test)))[0]
    speed = len(drawn.test) / (time.process_time() - asked)
    return {"f1": f1, "seconds": trained - start, "speed": speed}


def of_fenlei(name: str, drawn: Draw) -> tuple[dict[str, dict[str, float]], str]:
    """And the name of the encoder that it chose."""
    table = word_vectors.table_for(name) if name in corpora.CHINESE else SMALL_ENGLISH
    tunings, knowledge = Kept(), gather(drawn.examples, "", drawn.pool, Settings())

    def trained(**changes: bool) -> Answers:
        with warnings.catch_warnings(action="ignore"):
            model = learn(knowledge, Settings(vectors=table, **changes), tunings=tunings).model
        return lambda texts: [each.labels for each in model.classify(texts)]

    trained()  # the first prepares the vectors and compiles
    default = measured(drawn, trained)
    kept = measured(drawn, lambda: trained(fine_tune=True, keep_encoder=True))
    teacher = measured(drawn, lambda: trained(fine_tune=True)) | {"seconds": kept["seconds"]}
    return {"default": default, "`--fine-tune`": teacher, "encoder kept": kept}, tunings[0].name


def plainly(encoder: str, drawn: Draw) -> Answers:
    """transformers' own head, all layers, 6 epochs of AdamW at 5e-5, in batches of like length."""
    import torch
    import transformers

    names, rng = sorted({each.labels[0] for each in drawn.examples}), random.Random(0)
    torch.manual_seed(0)
    tokenizer = transformers.AutoTokenizer.from_pretrained(encoder)
    load = transformers.AutoModelForSequenceClassification.from_pretrained
    model = load(encoder, num_labels=len(names)).train()

    def run(texts: Sequence[str], **more: Any) -> Any:
        shape = {"padding": True, "truncation": True, "max_length": 128, "return_tensors": "pt"}
        return model(**tokenizer(list(texts), **shape), **more)

    ordered = sorted(drawn.examples, key=lambda each: len(each.text))
    batches = [ordered[start : start + 16] for start in range(0, len(ordered), 16)]
    steps = [batch for _ in range(6) for batch in rng.sample(batches, len(batches))]
    optimizer = torch.optim.AdamW(model.parameters(), 5e-5, fused=True)
    schedule = transformers.get_linear_schedule_with_warmup(optimizer, len(steps) // 10, len(steps))
    for batch in steps:
        labels = torch.tensor([names.index(each.labels[0]) for each in batch])
        run(corpora.texts(batch), labels=labels).loss.backward()
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
    model.eval()

    def answers(texts: Sequence[str]) -> list[list[str]]:
        ordered, best = sorted(texts, key=len), {}
        for start in range(0, len(ordered), 32):
            with torch.no_grad():
                columns = run(batch := ordered[start : start + 32]).logits.argmax(dim=1)
            best |= zip(batch, columns.tolist(), strict=True)
        return [[names[best[text]]] for text in texts]

    return answers


def by_setfit(encoder: str, drawn: Draw) -> Answers:
    """With 4 pairs an example, since its default of all pairs would take hours."""
    from datasets import Dataset
    from setfit import SetFitModel, Trainer, TrainingArguments

    model, labels = SetFitModel.from_pretrained(encoder), corpora.labels(drawn.examples)
    rows = Dataset.from_dict(
        {"text": corpora.texts(drawn.examples), "label": [n for (n,) in labels]}
    )
    quiet = {"save_strategy": "no", "report_to": "none", "show_progress_bar": False}
    arguments = TrainingArguments(str(work_folder() / "setfit"), num_iterations=2, **quiet)
    Trainer(model, arguments, train_dataset=rows).train()
    return lambda texts: [[str(name)] for name in model.predict(list(texts))]


def measure_task(data: Path, name: str, size: int) -> dict[str, dict[str, float]]:
    drawn = draw(data, name, size)
    found, encoder = of_fenlei(name, drawn)
    if (name, size) in COMPARED:
        found["the encoder, tuned plainly"] = measured(drawn, lambda: plainly(encoder, drawn))
    if name not in corpora.CHINESE:  # it needs a sentence-transformers model
        found["SetFit"] = measured(drawn, lambda: by_setfit(encoder, drawn))
    return found


def measure(data: Path) -> Table:
    return {f"{name}, {size:,}": measure_task(data, name, size) for name, size in TASKS}


def tables(results: Table) -> dict[str, str]:
    def cell(found: dict[str, float]) -> str:
        return f"{percent(found['f1'])}; {found['seconds']:,.1f} s; {found['speed']:,.0f}"

    rows = {task: {system: cell(f) for system, f in own.items()} for task, own in results.items()}
    first = {system: percent(found["f1"]) for system, found in next(iter(results.values())).items()}
    return {
        "fine_tuning": markdown(rows),
        "fine_tuning_summary": markdown({"Chinese medical questions, 300 labels": first}),
    }
