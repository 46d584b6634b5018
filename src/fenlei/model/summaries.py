"""Reasons as a sheet shows them, a line each. The reference is `writers.evidence.findings`."""

from collections.abc import Mapping

import numpy as np

from fenlei.arrays import Array
from fenlei.model.classifying import STATUSES, Decided
from fenlei.model.explaining import SHOWN_FIELDS, Reasons
from fenlei.strings import Strings
from fenlei.text.folding import decode
from fenlei.text.utf8 import joined, one_line_each
from fenlei.writers import evidence
from fenlei.writers.evidence import (
    JOINT,
    LONGEST_LIST,
    LONGEST_PHRASE,
    RULES_NAMED,
    SIDES,
    one_line,
)

_TABLED = 300
_SIGNED = Strings.of(f" {sign}{n / 100:.2f}" for sign in "+-" for n in range(_TABLED))
_FIELDS = Strings.of(map(evidence.field_note, SHOWN_FIELDS))


def reason_lines(decided: Decided, language: str) -> Strings:
    """Each part has a `JOINT` in front, and the first is cut off."""
    reasons, size = decided.reasons(), decided.whole.size
    rules = [_rule_lines(reasons, language)] if len(reasons.fired[0]) else []
    last = {
        row: one_line([evidence.neighbour_finding(neighbours, language)])
        for row, neighbours in reasons.neighbours.items()
    }
    bare = (np.diff(reasons.cuts) == 0) & (decided.ranking.statuses == STATUSES.index("none"))
    bare[reasons.fired[0]] = False
    nothing = {*np.flatnonzero(bare).tolist()} - last.keys()
    last |= dict.fromkeys(nothing, one_line([evidence.no_evidence(language)]))
    parts = [*rules, _phrase_lines(reasons, language), *_sparse(last, size)]
    starts, ends, is_part = reasons.sentences
    if reasons.parts.ignored:
        whole, read = (list(own.strings[:: own.fields]) for own in (decided.whole, decided.batch))
        is_part = is_part | np.fromiter(map(str.__ne__, whole, read), bool)
    if is_part.any():
        sentences = one_line_each(reasons.packed.codes, starts * is_part, ends * is_part)
        headings = Strings.of(["", f"{JOINT}{evidence.worded('reasons.sentence', language)}: "])
        parts += [headings[np.sign(sentences.sizes())], sentences]
    found = joined(parts) if parts[1:] else parts[0]
    return Strings(found.data, np.minimum(found.starts + len(JOINT), found.ends), found.ends)


def _sparse(found: Mapping[int, str], size: int) -> list[Strings]:
    picks = np.zeros(size, np.intp)
    picks[list(found)] = np.arange(1, len(found) + 1)
    return [Strings.of(["", *(JOINT + each for each in found.values())])[picks]] if found else []


def _rule_lines(reasons: Reasons, language: str) -> Strings:
    """The first are named. Of the others, the first opens a list of lines."""
    (rows, numbers), rules = reasons.fired, reasons.parts.rules
    cuts = rows.searchsorted(np.arange(len(reasons.columns) + 1))
    distinct, which = np.unique(numbers, return_inverse=True)
    said = [(rules.lines[n], rules.texts[n]) for n in distinct.tolist()]
    named = (JOINT + one_line(evidence.rule_findings([own], language)) for own in said)
    opening = f"{JOINT}{evidence.worded('reasons.more_rules', language)}: "
    parts = Strings.of([*named, *(f"{lead}{line}" for lead in (opening, ", ") for line, _ in said)])
    kinds = (np.arange(len(rows)) - cuts[rows] - RULES_NAMED + 1).clip(0, 2)
    lines = joined([parts[kinds * len(said) + which]], cuts)
    most = RULES_NAMED + LONGEST_LIST // len(f", {max(rules.lines)}")
    if len(long := np.flatnonzero(np.diff(cuts) > most)):
        own = ([said[n] for n in which[cuts[row] : cuts[row + 1]].tolist()] for row in long)
        cut = (JOINT + one_line(evidence.rule_findings(each, language)) for each in own)
        return lines.replaced(long, Strings.of(cut))
    return lines


def _phrase_lines(reasons: Reasons, language: str) -> Strings:
    (starts, ends, fields, odd), codes = reasons.spelled(), reasons.packed.codes
    for place in np.flatnonzero(ends - starts > LONGEST_PHRASE).tolist():
        odd.setdefault(
            place, (decode(codes[starts[place] : ends[place]]), SHOWN_FIELDS[fields[place]])
        )
    spellings = one_line_each(codes, starts, ends)
    if odd:
        places, own = np.array(list(odd)), (evidence.shown_term(*each) for each in odd.values())
        spellings, fields[places] = spellings.replaced(places, Strings.of(own)), 0
    columns, which = np.unique(reasons.columns, return_inverse=True)
    names = (reasons.parts.present_name(reasons.parts.categories[n]) for n in columns.tolist())
    leads = (
        f"{JOINT}{evidence.side_heading(s, name, language)}: " for name in names for s in SIDES
    )
    # A lead is due wherever the document or the side changes.
    sizes, against = np.diff(reasons.cuts), reasons.shares < 0
    opens = np.diff(against, prepend=False)
    opens[reasons.cuts[:-1][sizes > 0]] = True
    kinds = (np.repeat(2 * which + 1, sizes) + against) * opens
    parts = [Strings.of([", ", *leads])[kinds], spellings, *[_FIELDS[fields]] * bool(fields.any())]
    return joined([*parts, _signed(reasons.shares)], reasons.cuts)


def _signed(shares: Array) -> Strings:
    hundredths = np.rint(abs(shares) * 100)
    spelled = _SIGNED[np.minimum(hundredths, _TABLED - 1).astype(np.intp) + _TABLED * (shares < 0)]
    if len(large := np.flatnonzero(hundredths >= _TABLED)):
        return spelled.replaced(large, Strings.of(f" {n:+.2f}" for n in shares[large].tolist()))
    return spelled
