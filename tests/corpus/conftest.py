import json

import pytest

from spacy_bigcnn.corpus import read_corpus
from spacy_bigcnn.errors import InputError


@pytest.fixture
def write(tmp_path):
    """Writes a string as it is, or a list of objects as JSON lines."""

    def write(content, name="data.txt", encoding="utf-8"):
        if not isinstance(content, str):
            content = "".join(json.dumps(fields, ensure_ascii=False) + "\n" for fields in content)
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode(encoding))
        return path

    return write


@pytest.fixture
def read(write):
    """The (text, entities) of each record in a file with this content."""

    def read(content, name="data.txt", **options):
        records = read_corpus(write(content, name), **options).records
        return [(record.text, list(record.entities)) for record in records]

    return read


@pytest.fixture
def notes(write):
    """The (line, kind) of each note on a file with this content."""

    def notes(content, name="data.txt", **options):
        return [(note.place.line, note.kind) for note in read_corpus(write(content, name), **options).notes]

    return notes


@pytest.fixture
def refusal(write):
    """The one-line error for a file with this content."""

    def refusal(content, name="data.txt", **options):
        with pytest.raises(InputError) as error:
            read_corpus(write(content, name), **options)
        assert "\n" not in str(error.value)
        return str(error.value)

    return refusal
