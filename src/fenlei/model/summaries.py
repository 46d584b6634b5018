"""Reasons as a sheet shows them, a line each. The reference is `writers.evidence.findings`."""

from collections.abc import Mapping

import numpy as np

from fenlei.arrays import Array
from fenlei.model.classifying import STATUSES, Decided
from fenlei.model.explaining import Reasons
from fenlei.strings import Strings
from fenlei.text.folding import decode
from fenlei.text.terms import FIELDS
from fenlei.text.utf8 import joined, one_line_each
from fenlei.writers import evidence
from fenlei.writers.evidence import JOINT, LONGEST_PHRASE, SIDES, one_line

_TABLED = 300
_SIGNED = Strings.of(f" {sign}{n / 100:.2f}" for sign in "+-" for n in range(_TABLED))
_FIELDS = Strings.of(map(evidence.field_note, FIELDS))


def reason_lines(decided: Decided, language: str) -> Strings:
    """Each part has a `JOINT` in front, and the first is cut off."""
    reasons, size = decided.reasons(), len(decided.chosen)
    lines, texts = decided.parts.rules.lines, decided.parts.rules.texts
    rules = {
        row: one_line(evidence.rule_findings([(lines[n], texts[n]) for n in numbers], language))
        for row, numbers in reasons.rule_numbers.items()
    }
    last = {
        row: one_line([evidence.neighbour_finding(neighbours, language)])
        for row, neighbours in reasons.neighbours.items()
    }
    bare = (np.diff(reasons.cuts) == 0) & (decided.ranking.statuses == STATUSES.index("none"))
    nothing = {*np.flatnonzero(bare).tolist()} - rules.keys() - last.keys()
    last |= dict.fromkeys(nothing, one_line([evidence.no_evidence(language)]))
    parts = [*_sparse(rules, size), _phrase_lines(reasons, language), *_sparse(last, size)]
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


def _phrase_lines(reasons: Reasons, language: str) -> Strings:
    (starts, ends, fields, odd), codes = reasons.spelled(), reasons.packed.codes
    for place in np.flatnonzero(ends - starts > LONGEST_PHRASE).tolist():
        odd.setdefault(place, (decode(codes[starts[place] : ends[place]]), FIELDS[fields[place]]))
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
