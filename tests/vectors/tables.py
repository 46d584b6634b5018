"""Small made-up tables, in the layouts that real ones have."""

import json
import random

import mmh3
import msgspec
import numpy as np
from safetensors.numpy import save_file

from fenlei.pretrained.vectors.formats import spacy_keys

SUBJECTS = {
    "体育": "足球 篮球 联赛 冠军 教练 裁判 进攻 后卫 决胜 奖牌 游泳 跑步",
    "财经": "股票 银行 利率 基金 债券 汇兑 贷款 上市 涨停 期货 税收 通胀",
    "医疗": "疫苗 医院 护士 手术 药物 感冒 诊断 病人 康复 门急 癌症 体检",
}
WORDS = {name: words.split() for name, words in SUBJECTS.items()}
EXAMPLES = [(f"{words[n]}，{words[n + 1]}", name) for name, words in WORDS.items() for n in (0, 2)]
UNSEEN = [(f"{words[n]}，{words[n + 1]}", name) for name, words in WORDS.items() for n in (4, 6, 8)]


def vectors(subjects=WORDS, dimensions=24):
    rng = np.random.default_rng(0)
    centres = {name: rng.normal(size=dimensions) for name in subjects}
    table = {
        word: centres[name] + 0.35 * rng.normal(size=dimensions)
        for name, words in subjects.items()
        for word in words
    }
    filler = (chr(0x5000 + n) + chr(0x5400 + n) for n in range(300))
    others = {word: rng.normal(size=dimensions) for word in filler} if subjects is WORDS else {}
    return {word: row.round(4) for word, row in (table | others).items()}


def as_text(table, header=True, end="\n"):
    lines = [f"{word} {' '.join(map(str, row))}{end}" for word, row in table.items()]
    sizes = f"{len(table)} {len(next(iter(table.values())))}\n"
    return (sizes * header + "".join(lines)).encode()


def write_spacy(folder, table):
    (vocabulary := folder / "vocab").mkdir(parents=True)
    rows = random.Random(0).sample(range(len(table)), len(table))
    matrix = np.zeros((len(table), 24), np.float32)
    matrix[rows] = list(table.values())
    with (vocabulary / "vectors").open("wb") as file:
        np.save(file, matrix)
    keys = dict(zip(spacy_keys(list(table)).tolist(), rows, strict=True))
    (vocabulary / "key2row").write_bytes(msgspec.msgpack.encode(keys))
    (vocabulary / "strings.json").write_text(json.dumps(sorted([*table, "ROOT", ""])))
    (vocabulary / "vectors.cfg").write_text('{"mode": "default"}')
    return folder


def write_floret(folder, table):
    write_spacy(folder, table)
    buckets = np.zeros((50_000, 24), np.float32)
    for word, row in table.items():
        buckets[mmh3.hash128(f"<{word}>", 7) % 2**32 % len(buckets)] = row
    with (folder / "vocab/vectors").open("wb") as file:
        np.save(file, buckets)
    settings = {"mode": "floret", "minn": 2, "maxn": 3, "hash_count": 1, "hash_seed": 7}
    (folder / "vocab/vectors.cfg").write_text(json.dumps(settings | {"bow": "<", "eow": ">"}))
    (folder / "vocab/key2row").write_bytes(msgspec.msgpack.encode({}))
    return folder


def write_model2vec(folder, table, unigram=False):
    folder.mkdir()
    tokens = ["[PAD]", "##ing", *table]
    matrix = np.array([np.zeros(24), np.ones(24), *table.values()], np.float16)
    vocabulary = {token: number for number, token in enumerate(tokens)}
    arrays = {"embeddings": matrix}
    if unigram:
        vocabulary = [[f"▁{token}", -number] for number, token in enumerate(tokens)]
        arrays = {"embeddings": matrix[::-1].copy(), "mapping": np.arange(len(tokens))[::-1].copy()}
    save_file(arrays, folder / "model.safetensors")
    (folder / "tokenizer.json").write_text(json.dumps({"model": {"vocab": vocabulary}}))
    return folder
