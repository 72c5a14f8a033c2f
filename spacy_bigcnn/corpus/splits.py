"""Cutting a dev set, and checking one against its training set."""

import random
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

from ..errors import InputError
from .corpus import count_labels
from .record import Record


def require_entities(records: Sequence[Record], name: object) -> None:
    """Refuses records that nothing can be learnt from, calling them `name`."""
    if not any(record.entities for record in records):
        raise InputError(f"{name} has no entities; check its annotation, --format and the label options")
    if all(record.unknown and not _has_plain_text(record) for record in records):
        raise InputError(
            f"{name} marks no text as outside an entity, so a model would take all of it for one; "
            'set the entities with doc.set_ents(spans, default="outside")'
        )


def _has_plain_text(record: Record) -> bool:
    characters = list(record.text)
    for start, end in (*(entity[:2] for entity in record.entities), *record.unknown):
        characters[start:end] = " " * (end - start)
    return bool("".join(characters).strip())


def hold_out(records: Sequence[Record], share: float, seed: int) -> tuple[list[Record], list[Record]]:
    """(train, dev), both in the order given. No text is in both, and train keeps every label."""
    if not 0 < share < 1:
        raise InputError(f"The share to hold out must be between 0 and 1, not {share}")
    by_text = defaultdict(list)
    for record in records:
        by_text[record.text].append(record)
    texts = list(by_text)
    random.Random(seed).shuffle(texts)

    left_in_train = count_labels(records)
    held_texts = set()
    room = max(1, round(share * len(records)))
    has_entity = False
    for text in texts:
        copies = by_text[text]
        labels = count_labels(copies)
        takes_a_label = any(count == left_in_train[label] for label, count in labels.items())
        # A dev set with no entity scores nothing, so the first text that has one goes in regardless.
        if not takes_a_label and (len(copies) <= room or (labels and not has_entity)):
            held_texts.add(text)
            left_in_train -= labels
            room -= len(copies)
            has_entity = has_entity or bool(labels)
    if not has_entity:
        raise InputError("Too few different texts with entities to hold some out; add more, or give --dev")
    train = [record for record in records if record.text not in held_texts]
    return train, [record for record in records if record.text in held_texts]


def check_split(
    train: Sequence[Record], dev: Sequence[Record], *, known_labels: Collection[str] = (), name: str = "dev"
) -> list[str]:
    """Warnings to print. Raises where training cannot go on. `known_labels` are a starting model's."""
    require_entities(train, "The training set")
    require_entities(dev, f"The {name} set")
    learnable = {*count_labels(train), *known_labels}
    in_dev = count_labels(dev)
    unlearnable = Counter({label: count for label, count in in_dev.items() if label not in learnable})
    if len(unlearnable) == len(in_dev):
        raise InputError(
            f"No label of the {name} set ({', '.join(sorted(in_dev))}) is in the training set "
            f"({', '.join(sorted(learnable))}); rename them with convert --rename"
        )
    warnings = [
        f"The label {label} is only in the {name} set ({count:,} entities), so it cannot be learnt."
        for label, count in unlearnable.most_common()
    ]
    seen = {record.text for record in train}
    if shared := [record for record in dev if record.text in seen]:
        warnings.append(
            f"{len(shared):,} of {len(dev):,} {name} sentences ({count_labels(shared).total():,} entities) "
            "are also in the training set, which flatters the scores."
        )
    return warnings
