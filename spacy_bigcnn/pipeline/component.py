"""The `ner` pipe. Every `Language()` imports this module, so it imports the model only for typing."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from spacy.language import Language
from spacy.pipeline import TrainablePipe
from spacy.tokens import Doc
from spacy.training import Example
from spacy.vocab import Vocab
from thinc.api import Model, Optimizer

from ..batching import batches_by_size, map_in_threads
from ..errors import InputError
from ..samples import Sample
from . import annotations
from .examples import score_examples, to_sample
from .loading import load_pipeline

if TYPE_CHECKING:
    from ..decoding.decode import Prediction, ScoredEntity
    from ..decoding.dictionary import Dictionary
    from ..predictor import Predictor
    from .shim import TaggerShim

CANDIDATES = "candidates"


@Language.factory(
    "bigcnn_ner",
    assigns=["doc.ents", "token.ent_iob", "token.ent_type"],
    retokenizes=True,
    default_config={
        "model": {"@architectures": "spacy-bigcnn.FastTagger.v1"},
        "threshold": 0.0,
        "candidates_above": None,
        "patterns": False,
        "scorer": {"@scorers": "spacy-bigcnn.Scorer.v1"},
    },
    default_score_weights={"ents_f": 1.0, "ents_p": 0.0, "ents_r": 0.0, "ents_per_type": None},
)
def make_recognizer(
    nlp: Language,
    name: str,
    model: Model,
    threshold: float,
    candidates_above: float | None,
    patterns: bool,
    scorer: Callable | None,
) -> "Recognizer":
    """The factory behind `nlp.add_pipe("bigcnn_ner")`. `Recognizer` describes the settings."""
    return Recognizer(
        nlp.vocab,
        model,
        name,
        threshold=threshold,
        candidates_above=candidates_above,
        patterns=patterns,
        scorer=scorer,
    )


def recognizers(nlp: Language) -> list["Recognizer"]:
    """The enabled `bigcnn_ner` pipes of `nlp`, in order."""
    return [pipe for _, pipe in nlp.pipeline if isinstance(pipe, Recognizer)]


class Tagged(NamedTuple):
    """What `Recognizer.predict` passes to `set_annotations` for one Doc.

    :param prediction: It includes the entities that earlier pipes set.
    :param existing_starts: The character offsets where those start, or None if the Doc had none.
    """

    prediction: "Prediction"
    existing_starts: set[int] | None


class Recognizer(TrainablePipe):
    """A trainable spaCy pipe that tags characters with a CRF, and sets `doc.ents` and `span._.score`.

    :param vocab: The pipeline's vocabulary.
    :param model: From an architecture such as `spacy-bigcnn.Tagger.v1`.
    :param name: The pipe's name in the pipeline, and the key of its loss.
    :param threshold: Entities with a lower probability are dropped, unless they are dictionary terms.
    :param candidates_above: If given, every outermost span with more than this probability goes in
        `doc.spans["candidates"]`. At least 0.001 and below 1.
    :param patterns: Also find PHONE, EMAIL, URL and ID_NUMBER, by their form and check digit.
    :param scorer: Computes the scores of `nlp.evaluate` from examples.
    """

    def __init__(
        self,
        vocab: Vocab,
        model: Model,
        name: str = "ner",
        *,
        threshold: float = 0.0,
        candidates_above: float | None = None,
        patterns: bool = False,
        scorer: Callable | None = score_examples,
    ) -> None:
        super().__init__(vocab, model, name)
        if not isinstance(threshold, int | float) or not isinstance(candidates_above, int | float | None):
            raise InputError("threshold and candidates_above must be numbers.")
        self.threshold = threshold
        self.candidates_above = candidates_above
        self.patterns = patterns
        self.scorer = scorer
        annotations.register_score()

    @property
    def shim(self) -> "TaggerShim":
        """The object inside the thinc model that holds the weights, labels and dictionary."""
        return self.model.shims[0]

    @property
    def predictor(self) -> "Predictor":
        """Tags with the weights as they are now."""
        return self.shim.predictor

    @property
    def dictionary(self) -> "Dictionary":
        """The user's terms, which constrain decoding. A change takes effect without retraining."""
        return self.shim.dictionary

    @property
    def labels(self) -> tuple[str, ...]:
        """The labels that the model can predict. The dictionary may have more."""
        return self.shim.labels

    @property
    def label_data(self) -> list[str]:
        """The labels as `spacy init labels` saves them, and as `initialize` takes them."""
        return list(self.labels)

    def add_label(self, label: str) -> int:
        """Add `label`, which is not predicted until it is trained. Returns 1 if it is new, otherwise 0."""
        is_new = label not in self.labels
        self._add_labels([label])
        return int(is_new)

    def rename_labels(self, renames: Mapping[str, str]) -> None:
        """Rename labels in the model and the dictionary, for instance to match another pipe's.

        :param renames: From present names to new ones. No two of the model's labels may end up with one name.
        """
        labels = [renames.get(label, label) for label in self.labels]
        if not renames.keys() <= {*self.labels, *self.dictionary.labels} or len(set(labels)) < len(labels):
            raise InputError(f"Each of {', '.join(self.labels)}, and no other, may get a name of its own.")
        self.shim.set_labels(labels)
        self.dictionary.rename_labels(renames)
        self._intern_labels()

    def _add_labels(self, labels: Iterable[str]) -> None:
        if new := sorted(set(labels) - set(self.labels)):
            self.shim.set_labels([*self.labels, *new])
            self._intern_labels()

    def _intern_labels(self) -> None:
        """Make the labels permanent in the vocabulary: one first seen in a memory zone is freed with it."""
        for label in self.labels:
            self.vocab.strings.add(label, allow_transient=False)  # type: ignore[call-arg]

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 1000) -> Iterator[Doc]:
        """Annotate the Docs of `stream` in batches, and yield them in order.

        :param batch_size: The most Docs in a batch. A batch of long texts ends sooner, to bound memory.
        """
        for docs in batches_by_size(stream, self.shim.batch_characters, most_items=batch_size):
            try:
                self.set_annotations(docs, self.predict(docs))
            except Exception as error:
                self.get_error_handler()(self.name, self, docs, error)
            else:
                yield from docs

    def text_predictor(self) -> Callable[..., list["Prediction"]]:
        """`Predictor.predict`, with this pipe's dictionary, patterns and threshold filled in."""
        return partial(
            self.predictor.predict,
            dictionary=self.dictionary,
            patterns=self.patterns,
            threshold=self.threshold,
        )

    def extract(self, texts: Iterable[str], *, n_threads: int = 1) -> Iterator[list["ScoredEntity"]]:
        """For each text, in order, yield a list of named tuples (start, end, label, score), of every level.

        It makes no Doc and adds nothing to the vocabulary, so any number of threads may call it for as long
        as a server runs. Other pipes play no part.

        :param texts: A list or a stream of strings, not a single string.
        :param n_threads: How many batches of the texts are tagged at once.
        """
        if isinstance(texts, str) or n_threads < 1:
            raise InputError("extract takes a list or a stream of texts, and at least one thread.")

        predict = self.text_predictor()

        def tag(batch: list[str]) -> list[list["ScoredEntity"]]:
            return [prediction.all_entities() for prediction in predict(batch)]

        batches = batches_by_size(texts, self.shim.batch_characters)
        return chain.from_iterable(
            map(tag, batches) if n_threads == 1 else map_in_threads(tag, batches, n_threads)
        )

    def predict(self, docs: Sequence[Doc]) -> list[Tagged]:
        """Find the entities of `docs` without changing them. Pass the result to `set_annotations`.

        Entities that earlier pipes set constrain the decoding. So do token boundaries, in a Doc with
        annotation that splitting a token would corrupt.
        """
        from ..decoding.constraints import Constraints

        if self.candidates_above is not None and not 0.001 <= self.candidates_above < 1:
            raise InputError("candidates_above must be a probability of at least 0.001.")
        texts, constraints = [doc.text for doc in docs], {}
        for n, (doc, text) in enumerate(zip(docs, texts)):
            entities = annotations.existing_entities(doc)
            if len(doc) != len(text) and not annotations.may_split_tokens(doc):
                constraints[n] = Constraints(entities, *annotations.token_edges(doc))
            elif entities:
                constraints[n] = Constraints(entities)
        predictions = self.text_predictor()(texts, constraints, candidates_above=self.candidates_above)
        existing_starts = {
            n: {entity.start for entity in each.entities} for n, each in constraints.items() if each.entities
        }
        return [Tagged(prediction, existing_starts.get(n)) for n, prediction in enumerate(predictions)]

    def set_annotations(self, docs: Sequence[Doc], scores: Sequence[Tagged]) -> None:
        """Write entities to `docs`, keeping those that earlier pipes set.

        A token is split where an entity starts or ends inside it. A nested model also puts the entities of
        every level in `doc.spans["sc"]`, and `candidates_above` fills `doc.spans["candidates"]`.

        :param scores: What `predict` returned for these `docs`.
        """
        annotations.register_score()  # Unpickled in a new process, this pipe has not been through __init__.
        is_nested = self.predictor.is_nested
        for doc, ((entities, inner, candidates), existing_starts) in zip(docs, scores):
            if existing_starts:
                taken = {
                    i for start, end, *_ in entities if start in existing_starts for i in range(start, end)
                }
                inner = [entity for entity in inner if entity.start not in taken]
                entities = [entity for entity in entities if entity.start not in existing_starts]
                candidates = [candidate for candidate in candidates if candidate.start not in existing_starts]
            if is_nested or self.candidates_above is not None:
                # All at once, since a later split would invalidate the spans already in `doc.spans`.
                annotations.split_tokens(doc, [*entities, *inner, *candidates])
            annotations.write_entities(doc, entities, keep_existing=bool(existing_starts))
            if self.candidates_above is not None:
                annotations.write_candidates(doc, candidates, [*entities, *inner], key=CANDIDATES)
            if is_nested:
                annotations.write_levels(doc, inner)

    def score(self, examples: Iterable[Example], **settings: Any) -> dict[str, Any]:
        """Precision, recall and F1 on `examples`. A nested model is scored on entities of every level.

        :param settings: Passed on to the scorer.
        """
        return super().score(examples, nested=self.shim.is_fitted and self.predictor.is_nested, **settings)

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        labels: list[str] | None = None,
        start: str | None = None,
        vectors: str | None = None,
        most_vectors: int = 1_000_000,
        char_vectors: str | None = None,
        lexicon: str | None = None,
        segmenter: str | None = None,
        font: str | None = None,
        bert: str = "google-bert/bert-base-chinese",
    ) -> None:
        """Build a new network and fit its features to the training data, replacing any weights.

        `nlp.initialize` calls this with the settings of `[initialize.components.ner]`.

        :param get_examples: Gives the training examples.
        :param nlp: The pipeline, in whose meta the model's requirements are recorded.
        :param labels: Labels to add to those that the examples have.
        :param start: The path or name of a pipeline whose features and weights to start from. Without this or
            `vectors`, the default model starts from the pipeline that the `fast` preset names.
        :param vectors: Word vectors: a word2vec file or a spaCy pipeline.
        :param most_vectors: How many words to read from the start of a table of vectors.
        :param char_vectors: Character vectors: a word2vec file, a spaCy pipeline or a Hugging Face model.
        :param lexicon: A file with a word a line, or "pkuseg" for its dictionary. Default: the vectors'
            words.
        :param segmenter: A spaCy pipeline with a pkuseg model. Default: the one that `vectors` names.
        :param font: A font file for the glyph feature. Default: a Chinese font of the system.
        :param bert: The name or path of a Hugging Face encoder, for the BERT feature.
        """
        from .resources import Resources

        samples = [to_sample(example.reference) for example in get_examples()]
        self._add_labels(set(labels or ()).union(*(sample.labels for sample in samples)))
        resources = Resources(vectors, most_vectors, char_vectors, lexicon, segmenter, font, bert)
        texts = [sample.text for sample in samples]
        if not start and not vectors:  # The default model has no config of its own to name its start.
            start = self.shim.default_start
        parent = load_recognizer(start).predictor.model if start else None
        resource_names = {
            "vectors": vectors,
            "char_vectors": char_vectors,
            "lexicon": lexicon,
            "segmenter": segmenter,
            "font": font,
        }
        unused = {
            name for name, value in resource_names.items() if value
        } - self.shim.architecture.resources_needed(parent)
        if parent and unused:
            raise InputError(
                f"--{min(unused).replace('_', '-')} would have no effect, since the features come from the "
                "starting pipeline. Use --preset accurate, or train from scratch with --paths.start null."
            )
        self.shim.fit(texts, resources, parent)
        self.shim.trainable.network.deepen(max((sample.depth for sample in samples), default=0))
        if nlp is not None:
            self.declare_requirements(nlp)

    def declare_requirements(self, nlp: Language) -> None:
        """Add the optional packages that this model needs for tagging to `nlp.meta["requirements"]`.

        `spacy package` finds our distribution by itself, but not its extras.
        """
        from ..runtime.compiled import CompiledNetwork

        architecture = self.shim.architecture
        needed = {need for feature in architecture.features.values() for need in feature.requirements}
        needed |= set() if CompiledNetwork.supports(architecture) else {"torch>=2.13", "pytorch-crf>=0.7.2"}
        nlp.meta["requirements"] = sorted(needed.union(nlp.meta.get("requirements", ())))

    def update(
        self,
        examples: Iterable[Example],
        *,
        drop: float = 0.0,
        sgd: Optimizer | None = None,
        losses: dict[str, float] | None = None,
    ) -> dict[str, float]:
        """Learn from a batch of `examples`, adding any new labels in them, and return `losses`.

        :param drop: The dropout rate.
        :param sgd: The optimizer. Without one, gradients accumulate until `finish_update`.
        :param losses: Running totals to add to: the CRF's loss under the pipe's name, and each contrastive
            loss under that name with its own as a suffix.
        """
        losses = {} if losses is None else losses
        losses.setdefault(self.name, 0.0)
        samples = [to_sample(example.reference) for example in examples if len(example.reference)]
        if not samples:
            return losses
        self._add_labels(set().union(*(sample.labels for sample in samples)))
        for micro_batch in self._micro_batches(samples):
            parts, backprop = self.shim(micro_batch, is_train=True, drop=drop)
            backprop()
            for part, loss in parts.items():
                key = self.name if part == "crf" else f"{self.name}_{part}"
                losses[key] = losses.get(key, 0.0) + loss.item()
        if sgd not in (None, False):
            self.finish_update(sgd)
        return losses

    def _micro_batches(self, samples: Sequence[Sample]) -> Iterator[list[Sample]]:
        """Split a batch of any size into parts that fit in memory. Their gradients add up to the batch's."""
        pieces = [piece for sample in samples for piece in self.split(sample)]
        if sum(len(piece.text) for piece in pieces) > self.shim.batch_characters:
            pieces.sort(key=lambda piece: len(piece.text))  # Similar lengths need less padding.
        return batches_by_size(pieces, self.shim.batch_characters, size=lambda piece: len(piece.text))

    def split(self, sample: Sample) -> list[Sample]:
        """A long `sample` in pieces that can be batched like sentences."""
        from ..text.windows import split_sample

        return split_sample(sample, self.shim.folding, self.shim.architecture.window)

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        """Serialise the model and the dictionary. `exclude` is there for spaCy, and is ignored."""
        return self.shim.to_bytes()

    def from_bytes(self, bytes_data: bytes, *, exclude: Iterable[str] = ()) -> "Recognizer":
        """Load `bytes_data` from `to_bytes` into this pipe, and return the pipe. `exclude` is ignored."""
        self.shim.from_bytes(bytes_data)
        self._intern_labels()
        return self

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = (), half: bool = False) -> None:
        """Save the model and the dictionary.

        :param path: A folder, which is created if needed.
        :param exclude: There for spaCy, and ignored.
        :param half: Store the weights in 16 bits, which halves their size.
        """
        Path(path).mkdir(parents=True, exist_ok=True)
        for name, content in self.shim.dump(half=half).items():
            Path(path, name).write_bytes(content)

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> "Recognizer":
        """Load the folder `path` from `to_disk` into this pipe, and return the pipe. `exclude` is ignored.

        Raises `InputError` if a file is missing or damaged, or does not fit the pipe's architecture.
        """
        self.shim.restore(lambda name: Path(path, name).read_bytes(), origin=str(path))
        self._intern_labels()
        return self


def load_recognizer(name: str) -> Recognizer:
    """Load the pipeline with the path or package `name`, and return its first `bigcnn_ner` pipe."""
    found = recognizers(load_pipeline(name))
    if not found:
        raise InputError(f"{name} has no bigcnn_ner pipe to start from.")
    return found[0]
