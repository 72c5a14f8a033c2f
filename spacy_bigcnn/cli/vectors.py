"""`spacy-bigcnn vectors`: make word vectors from existing ones and BERT."""

from pathlib import Path
from typing import Annotated

import typer

from ..errors import InputError, require_training_extra
from .tag import GpuOption


def vectors(
    source: Annotated[str, typer.Argument(help="A spaCy pipeline or a word2vec file.")],
    output: Annotated[Path, typer.Argument(help="The .safetensors file to write, for --vectors.")],
    bert: Annotated[str, typer.Option(help="A Hugging Face encoder.")] = "google-bert/bert-base-chinese",
    gpu_id: GpuOption = -1,
) -> None:
    """Give each word a vector of its own, by joining the one it has with BERT's. Run it again to go on."""
    require_training_extra("This")
    from ..pipeline.loading import use_gpu
    from ..pipeline.resources import Resources
    from ..training.word_vectors import write_word_vectors

    if output.suffix != ".safetensors" or output.exists():
        raise InputError(f"The output should be a new file ending in .safetensors, not {output}")
    known = Resources(source).word_vectors()
    use_gpu(gpu_id)
    write_word_vectors(known, bert, output, device="cpu" if gpu_id < 0 else f"cuda:{gpu_id}")
    typer.echo(f"Wrote {output}")
