"""`spacy-bigcnn tag`: find the entities in a stream of texts."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import IO, Annotated

import typer
from tqdm import tqdm

from ..bulk.certainty import CertaintySorter
from ..bulk.reading import Chunk, InputFormat, check_encoding, read_corpus_texts, read_lines
from ..bulk.workers import Job, Tagged, tag_chunks
from ..bulk.writing import OutputFormat, record_writer
from ..errors import InputError
from ..files import is_special, partial_path, replace_file
from .overwriting import refuse_to_overwrite

GpuOption = Annotated[int, typer.Option(min=-1, help="The GPU to run on, or -1 for the CPU.")]
DictionaryOption = Annotated[
    Path | None,
    typer.Option(help="UTF-8 lines of term<TAB>label, then optionally prefer or block, and case-sensitive."),
]


def tag(
    input: Annotated[
        Path | None, typer.Argument(help="A text a line, or JSONL. Default: standard input.")
    ] = None,
    model: Annotated[str, typer.Option(help="A pipeline's path or package name.")] = "ready",
    output: Annotated[Path | None, typer.Option(help="Default: standard output.")] = None,
    input_format: Annotated[InputFormat | None, typer.Option(help="Default: by suffix, else text.")] = None,
    output_format: Annotated[
        OutputFormat | None, typer.Option(help="Default: by suffix, else jsonl.")
    ] = None,
    text_field: Annotated[str, typer.Option(help="The JSON field that holds the text.")] = "text",
    encoding: Annotated[str, typer.Option(help="Of the input. The output is UTF-8.")] = "utf-8",
    dictionary: DictionaryOption = None,
    threshold: Annotated[
        float | None, typer.Option(min=0, max=1, help="Drop entities that score less.")
    ] = None,
    least_certain_first: Annotated[
        bool,
        typer.Option(
            "--least-certain-first", help="Sort the texts, starting with the likeliest to be wrong."
        ),
    ] = False,
    limit: Annotated[
        int | None, typer.Option(min=1, help="With --least-certain-first: write only this many texts.")
    ] = None,
    n_process: Annotated[int, typer.Option(min=1, help="Worker processes, each on one core.")] = 1,
    gpu_id: GpuOption = -1,
    progress: Annotated[
        bool | None, typer.Option("--progress/--no-progress", help="Default: shown on a terminal.")
    ] = None,
) -> None:
    """Find the entities in each line, and write them as JSONL, CoNLL or HTML, or for an annotation tool."""
    input, output = (None if path == Path("-") else path for path in (input, output))
    check_encoding(encoding)
    input_format = input_format or InputFormat.of(input)
    output_format = output_format or OutputFormat.of(output)
    name = str(input or "standard input")
    refuse_to_overwrite(output or sys.stdout, [input or sys.stdin, dictionary])
    is_jsonl = input_format == InputFormat.JSONL
    job = Job(model, gpu_id, dictionary, threshold, is_jsonl, text_field, output_format, least_certain_first)
    _check_options(job, output, limit)

    with ExitStack() as stack:
        chunks, total, unit = _open_input(stack, input, name, input_format, encoding)
        results = stack.enter_context(closing(tag_chunks(job, chunks, n_process)))
        next(results)  # Load the model before opening the output, so that a failure leaves that alone.
        if progress is None:
            # A bar would garble results that go to the same terminal.
            progress = sys.stderr.isatty() and not (output is None and sys.stdout.isatty())
        bar = stack.enter_context(tqdm(total=total, unit=unit, unit_scale=True, disable=not progress))
        stream = stack.enter_context(_open_output(output)) if output else sys.stdout.buffer
        write = stack.enter_context(record_writer(stream, output_format, name))
        checked = _until_error(results, bar)
        if least_certain_first:
            _write_sorted(checked, write, limit)
        else:
            for result in checked:
                write(b"".join(result.outputs))
                stream.flush()


def _check_options(job: Job, output: Path | None, limit: int | None) -> None:
    if job.text_field in job.replaced_fields:
        raise InputError(f'--text-field cannot be "{job.text_field}": the results replace that field')
    if limit is not None and not job.least_certain_first:
        raise InputError("--limit keeps the least certain texts, so it needs --least-certain-first")
    if job.output_format == OutputFormat.LABEL_STUDIO and output and output.suffix not in {".json", ""}:
        raise InputError(f"Label Studio imports tasks from a file ending in .json, not {output}")


def _open_input(
    stack: ExitStack, path: Path | None, name: str, input_format: InputFormat, encoding: str
) -> tuple[Iterable[Chunk], int | None, str]:
    """The chunks, the total of their progress if it is known, and its unit."""
    if input_format == InputFormat.CORPUS:
        if path is None:
            raise InputError("a corpus cannot be read from standard input; name its file")
        chunks = read_corpus_texts(path, encoding)
        return chunks, sum(chunk.progress for chunk in chunks), " records"
    if path is None:
        return read_lines(getattr(sys.stdin.buffer, "raw", sys.stdin.buffer), name, encoding), None, "B"
    stream = stack.enter_context(path.open("rb", buffering=0))
    return read_lines(stream, name, encoding), path.stat().st_size or None, "B"


def _until_error(results: Iterable[Tagged], bar: tqdm) -> Iterator[Tagged]:
    """Pass the results on and advance the `bar`. A result's error is raised after its output is taken."""
    for result in results:
        yield result
        bar.update(result.progress)
        if result.error:
            raise result.error


def _write_sorted(results: Iterable[Tagged], write: Callable[[bytes], object], limit: int | None) -> None:
    """Write the least certain texts first. After a bad record, those before it are still written."""
    with CertaintySorter() as sorter:
        refusal = None
        try:
            for result in results:
                sorter.add(result.outputs, result.certainties)
        except InputError as error:
            refusal = error
        for record in sorter.least_certain(limit):
            write(record)
    if refusal:
        raise refusal


@contextmanager
def _open_output(path: Path) -> Iterator[IO[bytes]]:
    """Open the output. If it has content, write beside it, and replace it only when the run succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    has_content = path.exists() and not is_special(path) and path.stat().st_size > 0
    target = partial_path(path) if has_content else path
    try:
        with target.open("wb") as stream:
            yield stream
    except BaseException:
        if has_content and target.exists() and target.stat().st_size:
            typer.echo(f"{path} is as it was. The results so far are in {target}.", err=True)
        elif has_content:
            target.unlink(missing_ok=True)
        raise
    if has_content:
        replace_file(path, target)
