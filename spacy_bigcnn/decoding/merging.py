"""Joining what several networks found in one text, when each of them answers for some of the labels."""

from collections.abc import Collection, Sequence

from .decode import Prediction

# A network trained on a narrow file can be confidently wrong about other text, so a score this high from an
# older network is final. Below it the higher score wins, so that a new label can correct an old guess.
_SURE = 0.9


def merge(latest: Prediction, frozen: Sequence[tuple[Prediction, Collection[str]]]) -> Prediction:
    """One prediction, in which no outermost entities overlap.

    :param latest: From the network that was trained last. It answers for every label that no other does.
    :param frozen: From each frozen network, oldest first, with the labels that it answers for.
    """
    predictions = list(enumerate([*(prediction for prediction, _ in frozen), latest]))
    owners = {label: n for n, (_, labels) in enumerate(frozen) for label in labels}
    found = [
        (e, n) for n, each in predictions for e in each.entities if owners.get(e.label, len(frozen)) == n
    ]
    entities = []
    taken_by: dict[int, int] = {}
    for entity, n in sorted(found, key=lambda pair: (-min(pair[0].score, _SURE), pair[1])):
        if taken_by.keys().isdisjoint(positions := range(entity.start, entity.end)):
            entities.append(entity)
            taken_by |= dict.fromkeys(positions, n)
    # An inner entity's score depends on its parent, so it comes from the network that gave the parent.
    inner = [e for n, each in predictions for e in each.inner if taken_by.get(e.start) == n]
    candidates = [
        e for n, each in predictions for e in each.candidates if owners.get(e.label, len(frozen)) == n
    ]
    return Prediction(sorted(entities), inner, sorted(candidates))
