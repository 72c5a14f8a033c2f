"""Tagging with Ray Data. Needs the `ray` extra."""

from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import InputError, import_extra
from .extractor import Extractor

if TYPE_CHECKING:
    import pyarrow as pa
    import ray
else:
    ray, pa = (import_extra(module, extra="ray") for module in ("ray", "pyarrow"))

# The type is given because Arrow would infer a different one for a batch without entities or scores.
ENTITIES = pa.list_(
    pa.struct(
        {
            "start": pa.int64(),
            "end": pa.int64(),
            "label": pa.string(),
            "text": pa.string(),
            "score": pa.float64(),
        }
    )
)


class TagBatch:
    """For `Dataset.map_batches(TagBatch, batch_format="pyarrow")`: adds the column `ents`.

    Ray makes one in each worker, so the pipeline loads once a worker. It runs on the GPU if Ray
    gave the worker one (`num_gpus`). Where the text is null, so is `ents`.

    :param model: A spaCy pipeline's path or package name. None is the one that comes with the package.
    :param text_column: The column that holds the texts.
    :param dictionary: A dictionary file, which every node must have at this path.
    :param threshold: Entities that score less are dropped.
    """

    def __init__(
        self,
        model: str | None = None,
        *,
        text_column: str = "text",
        dictionary: str | Path | None = None,
        threshold: float | None = None,
    ) -> None:
        # Ray shows a worker only its own GPUs, so the first of them is 0.
        gpu_id = 0 if ray.is_initialized() and ray.get_gpu_ids() else -1
        self._column = text_column
        self._extractor = Extractor(model, gpu_id=gpu_id, dictionary=dictionary, threshold=threshold)

    def __call__(self, batch: pa.Table) -> pa.Table:
        """The `batch` with its entities in a last column `ents`, which replaces any of that name."""
        if not isinstance(batch, pa.Table):
            raise InputError('TagBatch takes Arrow tables: pass batch_format="pyarrow" to map_batches')
        if self._column not in batch.column_names:
            raise InputError(f"no column {self._column!r} among {batch.column_names}; set text_column")
        cells = batch[self._column].to_pylist()
        texts = [cell for cell in cells if cell is not None]
        for text in texts:
            if not isinstance(text, str):
                raise InputError(f"column {self._column!r} holds {type(text).__name__}, not strings")
            self._extractor.check(text, f"the text that starts {text[:20]!r}")
        found = iter(self._extractor(texts))
        entities = pa.array([None if cell is None else next(found) for cell in cells], ENTITIES)
        kept = batch.drop_columns("ents") if "ents" in batch.column_names else batch
        return kept.append_column("ents", entities)
