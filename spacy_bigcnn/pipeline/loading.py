"""Finding and loading pipelines and choosing a GPU, with one-line errors."""

from pathlib import Path
from types import ModuleType
from typing import Any

import spacy
from spacy.language import Language
from thinc.api import require_gpu
from thinc.compat import has_cupy

from ..errors import InputError, require_training_extra

READY = "ready"
READY_PATH = Path(__file__).parents[1] / "ready"


def use_gpu(gpu_id: int) -> None:
    """Make pipelines created from now on run on GPU `gpu_id`; -1 leaves them on the CPU."""
    if gpu_id < 0:
        return
    if gpu_id >= (count := require_cuda(gpu_id).device_count()):
        raise InputError(f"There is no GPU {gpu_id}: torch sees {count}.")
    if not has_cupy:
        raise InputError("spaCy needs CuPy to use a GPU: install spacy-bigcnn with its `gpu` extra.")
    require_gpu(gpu_id)


def require_cuda(gpu_id: int = 0) -> ModuleType:
    """Return `torch.cuda`, or raise `InputError`, naming `gpu_id`, if torch sees no GPU.

    CuPy may see a GPU where a CPU build of torch does not.
    """
    require_training_extra("A GPU")
    import torch

    if not torch.cuda.is_available():
        raise InputError(
            f"There is no GPU {gpu_id}: torch {torch.__version__} sees none; it may be a CPU build."
        )
    return torch.cuda


def locate(model: str | None) -> str:
    """What to give `spacy.load` for a path or a package name; the ready pipeline for None or "ready"."""
    if model is None or (model == READY and not Path(model, "config.cfg").exists()):
        return str(READY_PATH)
    if not Path(model, "config.cfg").exists() and not spacy.util.is_package(model):
        best = Path(model, "model-best")
        hint = f" Did you mean {best}?" if best.exists() else ""
        raise InputError(f"{model} is neither an installed spaCy pipeline nor a folder that holds one.{hint}")
    return model


def load_pipeline(model: str | None, *, gpu_id: int = -1, **settings: Any) -> Language:
    """`spacy.load`, with any failure as an `InputError`.

    :param model: A path or a package name; None or "ready" for the ready pipeline.
    :param gpu_id: The GPU to run on, or -1 for the CPU.
    :param settings: Keyword arguments of `spacy.load`.
    """
    use_gpu(gpu_id)
    try:
        return spacy.load(locate(model), **settings)
    except InputError:
        raise
    except Exception as error:  # spaCy's own files, when damaged, raise errors of any kind.
        raise InputError(f"Cannot load {model or READY}: {' '.join(str(error).split())[:300]}") from error
