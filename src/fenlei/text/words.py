"""For code that needs whole words: the letters of each script, and the function words."""

import re

HAN = "\u3007\u3400-\u9fff\U00020000-\U0003ffff"
KANA = "\u3041-\u3096\u30a1-\u30fa\u30fc"
HANGUL = "\uac00-\ud7a3"
SOUTHEAST_ASIAN = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
# Python's \w leaves out combining marks, without which Indic words fall apart.
LETTER = (
    rf"(?:[^\W_{HAN}{KANA}{HANGUL}{SOUTHEAST_ASIAN}]|[\u0300-\u036f\u0900-\u0963\u0966-\u0dff])"
)

HAN_RUN = re.compile(f"[{HAN}]+")

# Folded. The lists are model-written, from grammar and for no corpus.
_ENGLISH = """
a an the this that these those each every either neither some any all both few many much more most
other another such same own several
i me my mine myself we our ours ourselves you your yours yourself yourselves he him his himself
she her hers herself it its itself they them their theirs themselves
who whom whose which what when where why how whoever whatever whenever wherever
anyone anybody anything someone somebody something everyone everybody everything
am is are was were be been being have has had having do does did doing
can could may might must shall should will would ought
s t d m ll re ve don doesn didn isn aren wasn weren hasn haven hadn couldn shouldn wouldn
about above across after against along among around at before behind below beside between beyond
by down during for from in into of off on onto out over per since through throughout to toward
towards under until up upon via with within without
and or but nor so yet if then else than as because although though unless whereas whether while
however therefore thus hence moreover furthermore nevertheless otherwise
again already also always ever here there just no not now often once only quite rather still too
very even almost perhaps
"""

_CHINESE = """
的 地 得 之 了 着 过 所 等 等等 似的 的话 吗 呢 吧 啊 呀 嘛 啦 哦 么 罢了 而已
我 你 您 他 她 它 我们 你们 他们 她们 它们 咱们 自己 大家 们
这 那 此 该 其 某 每 各 这个 那个 这些 那些 这样 那样 这么 那么 这里 那里 这种 那种 其他 其它 其中
谁 什么 哪 哪个 哪些 哪里 怎么 怎样 如何 为什么 多少 一个 一些 一种 有些 有的 任何 所有 个
是 有 没有 为 会 能 要 可 可以 能够 应该 可能 就是 还是 不是
在 于 从 自 向 往 对 把 被 给 让 以 由 按 按照 根据 通过 关于 对于 由于 为了 除了 随着 至于
和 与 及 以及 或 或者 跟 而 而且 并 并且 但 但是 可是 然而 不过 却 则 因 因为 所以 因此 因而 于是
如果 若 虽然 尽管 即使 只要 只有 无论 不但 不仅 既 然后 此外 另外 从而 否则 例如 比如 即
不 没 也 都 就 还 又 再 才 只 很 更 最 太 已 已经 曾 曾经 将 正在 仍 仍然 非常 十分 比较
"""

STOP_WORDS = frozenset((_ENGLISH + _CHINESE).split())
