"""Model-written tickets, whose text leaves two categories apart only by the channel."""

import random

from fenlei import Document

WORDS = {
    "物流": ["快递", "发货", "包裹", "配送", "签收"],
    "门店投诉": ["态度", "服务", "投诉", "等待", "解释"],
    "热线投诉": ["态度", "服务", "投诉", "等待", "解释"],
}
CHANNELS = {"物流": ["门店", "热线", "App"], "门店投诉": ["门店"], "热线投诉": ["热线"]}
FILLERS = "今天 昨天 上周 再次 一直 已经 非常 有点 希望 请问 你们 我们 这次 还是".split()  # noqa: SIM905
COMPLAINT = "服务态度，投诉"


def tickets(each=30, seed=0):
    rng, made = random.Random(seed), []
    for category, words in WORDS.items():
        for _ in range(each):
            text = "，".join(rng.sample(words, 3) + rng.sample(FILLERS, 4))
            cells = {"渠道": rng.choice(CHANNELS[category]), "楼层": rng.randrange(6)}
            cells |= {"工单号": f"T{len(made)}-{seed}", "处理组": f"{category}组"}
            made.append(Document(text, labels=(category,), fields=cells))
    return made


def as_rows(documents):
    header = ["内容", "类别", *documents[0].fields]
    return [header, *([d.text, d.labels[0], *d.fields.values()] for d in documents)]


def complaint(channel, column="渠道"):
    return Document(COMPLAINT, fields={column: channel})
