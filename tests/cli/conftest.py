import pytest
import spacy


@pytest.fixture(scope="module")
def model(request, tmp_path_factory):
    """A pipeline that finds the test module's TERMS."""
    terms = request.module.TERMS
    nlp = spacy.blank("zh")
    nlp.add_pipe("entity_ruler").add_patterns([{"label": terms[term], "pattern": term} for term in terms])
    path = tmp_path_factory.mktemp("model")
    nlp.to_disk(path)
    return str(path)
