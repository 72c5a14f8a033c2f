from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

from spacy_bigcnn.cli import app
from spacy_bigcnn.errors import InputError
from spacy_bigcnn.features.vectors import read_vectors
from spacy_bigcnn.training import word_vectors


def test_words_that_shared_a_vector_get_their_own_and_a_stopped_run_goes_on(
    toy, resources, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(word_vectors, "_WORDS_PER_PART", 2)
    Path("shared.txt").write_text("5 2\n杭州 1 0\n广州 1 0\n廣州 1 0\n科技 0 1\n昨天 1 1\n", "utf-8")
    command, read, seen = (
        ["vectors", "shared.txt", "own.safetensors", "--bert", resources.bert],
        word_vectors._mean_states,
        [],
    )

    def failing_once(words, *models):
        seen.append(list(words))
        if len(seen) == 2:
            raise OSError("No space left on device")
        return read(words, *models)

    monkeypatch.setattr(word_vectors, "_mean_states", failing_once)
    assert [CliRunner().invoke(app, command).exit_code for _ in range(2)] == [1, 0]
    assert seen == [["杭州", "广州"], ["科技", "昨天"], ["科技", "昨天"]]
    words, _, table = read_vectors(Path("own.safetensors"), limit=10)
    assert words == ["杭州", "广州", "科技", "昨天"]
    assert len(np.unique(table, axis=0)) == 4
    assert sorted(path.name for path in Path().iterdir()) == ["own.safetensors", "shared.txt"]
    nlp = toy.build("accurate", toy.overrides["accurate"] | {"paths.vectors": "own.safetensors"})
    assert 4 in [len(weight) for weight in nlp.get_pipe("ner").predictor.model.weights.values()]
    with pytest.raises(InputError, match="a new file"):
        CliRunner().invoke(app, command, catch_exceptions=False)
