"""The recipe for servers."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from itertools import count, islice
from pathlib import Path
from threading import Thread
from urllib.request import ProxyHandler, build_opener

import pytest

from spacy_bigcnn.errors import InputError


@pytest.mark.parametrize("n_threads", [1, 3])
def test_extract_equals_the_pipe(nlp, toy, n_threads):
    ner = nlp.get_pipe("ner")
    ner.threshold = 0.6
    ner.dictionary.add("天气", "TOPIC")
    texts = ["", " ", *(text for text, _ in toy.invent(3000))]
    found = list(ner.extract(iter(texts), n_threads=n_threads))
    assert found == [toy.scored(doc) for doc in nlp.pipe(texts)]
    assert next(filter(None, found))[0]._fields == ("start", "end", "label", "score")


@pytest.mark.parametrize("n_threads", [1, 2])
def test_extract_streams(nlp, n_threads):
    endless = (f"林晓舟到了{n}" for n in count())
    assert len(list(islice(nlp.get_pipe("ner").extract(endless, n_threads=n_threads), 5))) == 5


def test_one_text_is_not_taken_for_a_list_of_characters(nlp):
    with pytest.raises(InputError, match="a list or a stream"):
        nlp.get_pipe("ner").extract("林晓舟到了")


def test_the_documented_server_under_load(nlp, toy):
    page = (Path(__file__).parents[2] / "docs/applications.md").read_text("utf-8")
    names = {"ner": nlp.get_pipe("ner")}
    exec(
        next(code for code in re.findall(r"```python\n(.*?)```", page, re.DOTALL) if "Handler" in code), names
    )
    names["Handler"].log_message = lambda *_: None
    server = names["ThreadingHTTPServer"](("127.0.0.1", 0), names["Handler"])
    Thread(target=server.serve_forever, daemon=True).start()
    texts = [text + chr(0x4E00 + n) for n, (text, _) in enumerate(toy.invent(600))]
    strings, opener = len(nlp.vocab.strings), build_opener(ProxyHandler({}))

    def ask(text):
        with opener.open(f"http://127.0.0.1:{server.server_port}", text.encode(), timeout=60) as answer:
            return [tuple(entity.values()) for entity in json.load(answer)]

    with server, ThreadPoolExecutor(4) as clients:
        answers = list(clients.map(ask, texts))
        server.shutdown()
    assert len(nlp.vocab.strings) == strings
    assert answers == [toy.scored(doc) for doc in nlp.pipe(texts)]
