"""Plain text: a file a document, a line a document, and fastText's labelled lines."""

import re
from collections.abc import Iterator

from fenlei.errors import warn
from fenlei.messages import Message
from fenlei.readers import limits
from fenlei.readers.cells import labels_in
from fenlei.readers.columns import bad_row
from fenlei.readers.decoding import TextLines, decode, plain_newlines
from fenlei.readers.streams import Source, Unreadable
from fenlei.records import Document

FASTTEXT_LABEL = re.compile(r'(?:(?<![^\s,，;；])|(?<=^"))__label__((?:(?!__label__)\S)+)[ \t]*')
_DOCCANO_COMMENT = " __comment__"
_MANY_LINES = 50
_MOST_QUOTED_LINES = 1000


def read_text(source: Source) -> Iterator[Document]:
    data = source.whole(limits.DOCUMENT_BYTES)
    text = plain_newlines(decode(data, source.options.encoding, source.name)).strip()
    if limits.is_too_large(text):
        raise Unreadable(limits.too_large(limits.DOCUMENT_BYTES).at(source.name))
    named = source.folders is None and source.options.input_format is None
    if named and (lines := text.count("\n") + 1) >= _MANY_LINES:
        warn(Message("readers.one_document", name=source.name, lines=lines))
    yield Document(text, source.id, url=source.url)


def read_lines(source: Source) -> Iterator[Document]:
    """Each line that is not blank, with its line number as its id."""
    prefix = source.row_prefix
    for number, line in enumerate(TextLines(source), 1):
        if line is None:
            fault = limits.too_large(limits.DOCUMENT_BYTES)
            yield bad_row(source, f"{prefix}{number}", "readers.line", number, fault)
        elif text := line.strip():
            yield Document(text, f"{prefix}{number}")


def read_fasttext(source: Source) -> Iterator[Document]:
    for document in _unquoted(read_lines(source)):
        names = [name.rstrip(",，;；") for name in FASTTEXT_LABEL.findall(document.text)]
        document.labels = labels_in(names, source.options) if names else None
        document.text = FASTTEXT_LABEL.sub("", document.text).partition(_DOCCANO_COMMENT)[0].strip()
        yield document


def _unquoted(lines: Iterator[Document]) -> Iterator[Document]:
    """doccano quotes a line that holds a comma, a quote or a line break, as CSV does."""
    for line in lines:
        parts, quotes = [line], line.text.count('"')
        if line.text.startswith(('"__label__', '" ')):
            while quotes % 2 and len(parts) < _MOST_QUOTED_LINES and (more := next(lines, None)):
                parts.append(more)
                quotes += more.text.count('"')
            if not quotes % 2 and parts[-1].text.endswith('"'):
                text = "\n".join(part.text for part in parts)[1:-1].replace('""', '"')
                parts = [Document(text, line.id)]
        yield from parts
