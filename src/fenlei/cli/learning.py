"""What a training used, in words."""

from collections.abc import Iterator

from fenlei.messages import plural
from fenlei.training.report import Contribution, Learning, Verdict, starved_message

_NAMES = {"vectors": "word vectors", "machine": "machine labels", "columns": "other columns"}
VECTORS_TIP = (
    "Tip: on short texts with few examples, word vectors help much. Train with --vectors auto, "
    "which downloads them once."
)


def learning_lines(learning: Learning) -> Iterator[str]:
    if learning.sources and learning.held_out:
        yield f"Checked on {plural(learning.held_out, 'held-out example')}:"
        for source in learning.sources:
            yield f"  {_sentence(source, learning.verdict(source))}"
    elif learning.sources:
        *others, last = (
            f"the {_NAMES.get(source.kind, source.kind)}" for source in learning.sources
        )
        used = f"{', '.join(others)} and {last}" if others else last
        yield f"Used {used} unchecked: a check takes about 30 examples to hold out."
    if learning.wants_vectors:
        yield VECTORS_TIP
    if learning.starved:
        yield f"Warning: {starved_message(learning.starved)}"


def _sentence(source: Contribution, verdict: Verdict) -> str:
    name = f"The {_NAMES.get(source.kind, source.kind)}"
    was, it, s = ("were", "them", "") if name.endswith("s") else ("was", "it", "s")
    of_model = source.kind in ("pool", "vectors", "machine", "columns")
    if verdict == "unmeasured":
        return f"{name} {was} used, but not measured."
    if verdict == "left_out" and of_model:
        return f"{name} {was} left out: the examples did better without {it}."
    if verdict == "left_out":
        still = " They still fire on new texts." * (source.kind == "rules")
        return f"{name} {was} left out of learning, except for categories without examples.{still}"
    opening = {
        "helps": f"help{s}",
        "used": f"{was} used",
        "reduced": f"count{s} at {source.weight:.0%} of the usual weight",
    }[verdict]
    measure = "micro F1 is" if of_model else "the first guess is right for"
    figures = f"{source.before:.0%} without {it}, {source.after:.0%} with {it}"
    return f"{name} {opening}: {measure} {figures}."
