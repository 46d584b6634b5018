"""spaCy's binary files, whose texts only spaCy can put together again."""

from collections.abc import Iterator
from importlib.util import find_spec

from fenlei.errors import InputError
from fenlei.messages import Message
from fenlei.readers import limits
from fenlei.readers.json_values import RowReader
from fenlei.readers.streams import Source, damaged
from fenlei.records import Document


def read_docbin(source: Source) -> Iterator[Document]:
    if find_spec("spacy") is None:
        raise InputError(Message("readers.needs_spacy", name=source.name))
    from spacy.tokens import DocBin
    from spacy.vocab import Vocab

    data = source.whole(limits.WHOLE_FILE_BYTES)
    try:
        docs = DocBin().from_bytes(data).get_docs(Vocab())
        rows = [{"text": doc.text, "cats": doc.cats} for doc in docs]
    except (LookupError, ValueError) as error:
        raise damaged(source.name) from error
    return RowReader(source, "readers.item").documents(enumerate(rows, 1))
