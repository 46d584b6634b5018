"""What a training used, in words."""

from collections.abc import Iterator

from fenlei.messages import plural
from fenlei.training.report import Contribution, Learning, Verdict, starved_message


def learning_lines(learning: Learning) -> Iterator[str]:
    if learning.sources and learning.held_out:
        yield f"Checked on {plural(learning.held_out, 'held-out example')}:"
        for source in learning.sources:
            yield f"  {_sentence(source, learning.verdict(source))}"
    elif learning.sources:
        *others, last = (f"the {source.kind}" for source in learning.sources)
        used = f"{', '.join(others)} and {last}" if others else last
        yield f"Used {used} unchecked: a check takes about 30 examples to hold out."
    if learning.starved:
        yield f"Warning: {starved_message(learning.starved)}"


def _sentence(source: Contribution, verdict: Verdict) -> str:
    name, is_pool = f"The {source.kind}", source.kind == "pool"
    was, it, s = ("were", "them", "") if source.kind in ("rules", "names") else ("was", "it", "s")
    if verdict == "unmeasured":
        return f"{name} {was} used, but not measured."
    if verdict == "left_out" and is_pool:
        return f"{name} was left out: the examples did better without it."
    if verdict == "left_out":
        still = " They still fire on new texts." * (source.kind == "rules")
        return f"{name} {was} left out of learning, except for categories without examples.{still}"
    opening = {
        "helps": f"help{s}",
        "used": f"{was} used",
        "reduced": f"count{s} at {source.weight:.0%} of the usual weight",
    }[verdict]
    measure = "micro F1 is" if is_pool else "the first guess is right for"
    figures = f"{source.before:.0%} without {it}, {source.after:.0%} with {it}"
    return f"{name} {opening}: {measure} {figures}."
