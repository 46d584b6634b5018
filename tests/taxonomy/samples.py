"""A small model-written tree, and texts made up for it from seeded words."""

import random

PARENTS = {"足球": "体育", "篮球": "体育", "股票": "财经", "基金": "财经", "天气": None}
WORDS = {
    "体育": "比赛 球队 冠军 教练 联赛 球迷",
    "足球": "射门 点球 门将 越位 任意球 世界杯",
    "篮球": "扣篮 三分 篮板 罚篮 后卫 盖帽",
    "财经": "市场 投资 收益 资金 行情 监管",
    "股票": "涨停 股价 大盘 个股 跌停 沪指",
    "基金": "净值 申购 赎回 定投 份额 公募",
    "天气": "降雨 气温 台风 寒潮 多云 预报",
}


def text(category, rng):
    """Two words of the parent, and two of the category's own."""
    words = rng.sample(WORDS[PARENTS.get(category) or category].split(), 2)
    return "，".join(words + rng.sample(WORDS[category].split(), 2))


def examples(each=12, seed=0, categories=PARENTS):
    rng, rows = random.Random(seed), {}
    for count, name in enumerate(categories, 1):
        while len(rows) < count * each:
            rows.setdefault(text(name, rng), name)
    return list(rows.items())


def as_paths(rows, separator):
    return [(text, separator.join(filter(None, (PARENTS[name], name)))) for text, name in rows]
