"""Categories from folders, and the checks that examples pass before they are used."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from fenlei.errors import InputError, warn
from fenlei.messages import Message
from fenlei.readers.columns import column_key, listing, spelling
from fenlei.readers.streams import BadFile
from fenlei.records import Document

_SPLITS = {"train", "test", "dev", "val", "valid", "validation", "训练集", "测试集", "验证集"}
_WEIGHT = {"weight", "权重", "權重"}
_LABEL_SEPARATOR = re.compile("[,;|，；、]")


def by_folder(
    files: Iterable[tuple[tuple[str, ...] | None, Iterable[Document]]], source_name: str
) -> Iterator[Document]:
    """Give each file without labels of its own the category of its top folder."""
    # A tar can't be listed ahead, so its wrapping folders are known only at its end.
    held: list[tuple[tuple[str, ...], list[Document]]] = []
    damage: list[Document] = []
    for folders, found in files:
        if folders is not None:
            held.append((folders, list(found)))
        elif held:
            damage.extend(found)
        else:
            yield from found
    paths = {folders for folders, found in held if all(each.labels is None for each in found)}
    depth = 0
    while len(tops := {path[depth] for path in paths if len(path) > depth}) == 1 and any(
        len(path) > depth + 1 for path in paths
    ):
        depth += 1
    if {top.lower() for top in tops} <= _SPLITS and any(len(path) > depth + 1 for path in paths):
        raise InputError(
            Message("readers.data_set_parts", name=source_name, folders=listing(sorted(tops)))
        )
    for folders, found in held:
        if len(folders) > depth and all(each.labels is None for each in found):
            for each in found:
                each.labels = (folders[depth],)
        yield from found
    yield from damage


def labelled(documents: Iterable[Document], source_name: str) -> list[Document]:
    """The documents that have labels. Bad rows are refused, and doubtful labels warned of."""
    examples: list[Document] = []
    unlabelled: list[Document] = []
    bad_rows: list[str] = []
    bad_files: list[str] = []
    for document in documents:
        if document.error is not None:
            (bad_files if isinstance(document, BadFile) else bad_rows).append(document.error)
        else:
            (unlabelled if document.labels is None else examples).append(document)
    if faults := bad_rows or ([] if examples or unlabelled else bad_files):
        several = Message("readers.more_faults", first=faults[0], more=len(faults) - 1)
        raise InputError(several if len(faults) > 1 else faults[0])
    if not examples:
        raise InputError(_no_labels(unlabelled, source_name))
    if bad_files:
        warn(Message("readers.files_left_out", count=len(bad_files), first=bad_files[0]))
    if unlabelled:
        warn(
            Message(
                "readers.unlabelled_left_out",
                name=source_name,
                count=len(unlabelled),
                ids=listing((document.id for document in unlabelled), most=3),
            )
        )
    _check_spelling({label for each in examples for label in each.labels or ()}, source_name)
    return examples


def read_weights(examples: Sequence[Document], expected: bool) -> None:
    """Set weights from a column of that name, in each file where all of it runs from 0 to 1."""
    files: dict[tuple[str, str], list[tuple[Document, object]]] = {}
    headers: dict[tuple[str, ...], str | None] = {}
    for example in examples:
        if example.origin and example.fields and example.weight is None:
            if (header := tuple(example.fields)) not in headers:
                headers[header] = next((n for n in header if column_key(n) in _WEIGHT), None)
            if column := headers[header]:
                cell = example.fields[column]
                files.setdefault((example.origin.file, column), []).append((example, cell))
    for (file, column), rows in files.items():
        with suppress(TypeError, ValueError):
            weights = [float(spelling(cell).strip() or 1) for _, cell in rows]
            if all(0 <= weight <= 1 for weight in weights):
                for (example, _), weight in zip(rows, weights, strict=True):
                    example.weight = weight
                if (count := sum(weight < 1 for weight in weights)) and not expected:
                    warn(Message("labels.weights", column=column, count=count).at(file))
                continue
        if expected:
            raise InputError(Message("labels.bad_weights", column=column).at(file))


def _no_labels(documents: list[Document], source_name: str) -> str:
    if not documents:
        return Message("readers.no_documents", name=source_name)
    if columns := documents[0].fields:
        return Message("readers.no_label_column", name=source_name, columns=listing(columns))
    return Message("readers.no_labels", name=source_name)


def _check_spelling(labels: set[str], source_name: str) -> None:
    spellings: dict[str, list[str]] = {}
    for label in sorted(labels):
        spellings.setdefault(label.strip().casefold(), []).append(label)
    for alike in spellings.values():
        if len(alike) > 1:
            warn(Message("readers.labels_alike", name=source_name, labels=listing(alike)))
    for label in sorted(labels):
        mark = _LABEL_SEPARATOR.search(label)
        if mark and any(part.strip() in labels for part in label.split(mark[0])):
            warn(Message("readers.label_of_several", name=source_name, label=label, mark=mark[0]))
            break
