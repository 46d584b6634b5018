"""Small knowledge for projects, all model-written."""

import random

from fenlei import Project

BASE = [
    ("球队赢得比赛", "体育"),
    ("足球联赛开幕", "体育"),
    ("股票市场上涨", "财经"),
    ("银行下调利率", "财经"),
]
WORDS = {
    "体育": "球队 比赛 足球 联赛 冠军 教练 进球 主场 球员 决赛",
    "财经": "股票 市场 银行 利率 基金 投资 债券 汇率 财报 涨停",
    "医疗": "疫苗 医院 医生 患者 药物 手术 门诊 护士 病房 治疗",
    "天气": "降雨 气温 台风 寒潮 晴朗 多云 暴雪 湿度 雾霾 雷电",
}
ARTICLE = (
    "市图书馆新馆昨天正式开放，首日接待读者超过两万人。新馆藏书三百万册，设有少儿阅览区和古籍修复室，"
    "读者凭身份证即可借阅。馆方表示，周末将延长开放时间，并增开接驳巴士。"
)


def headlines(category, count, seed=0):
    """Distinct examples, each of four of the category's words."""
    chance, texts = random.Random(f"{category}{seed}"), {}
    while len(texts) < count:
        texts["".join(chance.sample(WORDS[category].split(), 4))] = category
    return list(texts.items())


def noise(count, seed=0):
    """Random characters under two labels in turn: nothing can be learned but by heart."""
    chance, characters = random.Random(seed), list(map(chr, range(0x4E00, 0x5200)))
    return [("".join(chance.choices(characters, k=16)), "甲乙"[n % 2]) for n in range(count)]


def uneven():
    """300 examples against 25, which have nothing in common."""
    return [(text, "财经" if n < 25 else "体育") for n, (text, _) in enumerate(noise(325))]


def starving(rare="医疗"):
    """Arguments of `train`, whose pool holds nothing of the category `rare`."""
    examples = headlines("体育", 20) + headlines("财经", 20)
    examples += [(text, rare) for text, _ in headlines("医疗", 3)]
    pool = [text for name in ("体育", "财经") for text, _ in headlines(name, 40, 1)]
    return {"examples": examples, "rules": "球队 -> 体育", "pool": pool}


def trained(folder, examples=BASE, **settings):
    project = Project(folder / "news.fenlei")
    project.train(examples, **settings)
    return project


def labels(project, text):
    return project.classify([text])[0].labels


def standing(project):
    """People's labels that stand, by text."""
    found = (each for each in project.labels() if each.state == "stands")
    return {each.document.text: each.document.labels for each in found if each.origin != "machine"}
