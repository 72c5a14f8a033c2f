"""Tagging chunks, here or in other processes.

spaCy's `n_process` sends every Doc back serialised, which is slower than tagging it. These workers
take lines and return finished output.
"""

import multiprocessing
import os
import signal
from collections.abc import Generator, Iterable, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import partial
from pathlib import Path
from queue import Queue
from threading import Thread
from typing import NamedTuple

from ..errors import InputError
from .extractor import Extractor, Findings
from .reading import Chunk
from .records import InputText, parse_record
from .writing import OutputFormat, check_writable, format_output

CHUNKS_AHEAD_PER_WORKER = 3
_NOTHING = Chunk("", 0, [])


class Job(NamedTuple):
    """The options of a `tag` run that a worker needs. The first four are as `Extractor` takes them."""

    model: str | None
    gpu_id: int
    dictionary: Path | None
    threshold: float | None
    is_jsonl: bool
    text_field: str
    output_format: OutputFormat
    least_certain_first: bool = False

    @property
    def needs_certainty(self) -> bool:
        """Whether each text's certainty is measured, for sorting or for the output."""
        return self.least_certain_first or self.output_format.is_preannotation

    @property
    def replaced_fields(self) -> tuple[str, ...]:
        """The fields of a JSONL record that do not pass through, as they would be out of date."""
        return ("ents", "certainty") if self.needs_certainty else ("ents",)


class Tagged(NamedTuple):
    """A chunk's output, up to the line that `error` names."""

    outputs: list[bytes]
    """One for each text if they are to be sorted, and otherwise one for them all."""
    certainties: list[float]
    """One for each output if they are to be sorted, and otherwise none."""
    progress: int
    error: InputError | None


def tag_chunks(job: Job, chunks: Iterable[Chunk], n_process: int) -> Generator[Tagged, None, None]:
    """Each chunk's result, in order, after an empty one that comes as soon as the pipeline has loaded.

    :param n_process: The number of worker processes. With 1, this process does the work.
    """
    if n_process == 1:
        worker = _Worker(job)
        yield worker.tag(_NOTHING)
        yield from map(worker.tag, chunks)
        return
    # CUDA does not survive a fork, and merely importing thinc may start it.
    context = multiprocessing.get_context("spawn" if job.gpu_id >= 0 else None)
    pool = ProcessPoolExecutor(n_process, context, initializer=_prepare_process)
    tag = partial(_tag_in_process, job)
    pending: Queue[Future[Tagged] | Exception | None] = Queue(CHUNKS_AHEAD_PER_WORKER * n_process)

    def feed() -> None:
        try:
            for chunk in chunks:
                pending.put(pool.submit(tag, chunk))
            pending.put(None)
        except Exception as error:
            pending.put(error)

    try:
        loading = [pool.submit(tag, _NOTHING) for _ in range(n_process)]
        yield loading[0].result()
        # Reading has a thread of its own, so that waiting for input never holds back finished output.
        Thread(target=feed, daemon=True).start()
        while item := pending.get():
            if isinstance(item, Exception):
                raise item
            yield item.result()
    except BrokenProcessPool:
        raise ChildProcessError(
            "a worker died, perhaps for lack of memory; try a lower --n-process"
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


class _Worker:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._extractor = Extractor(
            job.model, gpu_id=job.gpu_id, dictionary=job.dictionary, threshold=job.threshold
        )
        if job.least_certain_first:
            self._extractor.require_recognizer("--least-certain-first")

    def tag(self, chunk: Chunk) -> Tagged:
        job, records, error = self._job, [], None
        field, replaced, skips_blank = job.text_field, job.replaced_fields, job.output_format.is_preannotation
        try:
            for number, line in enumerate(chunk.lines, start=chunk.first):
                where = f"{chunk.place} {number}"
                record = parse_record(line, field, where, replaced) if job.is_jsonl else InputText(line)
                self._extractor.check(record.text, where)
                check_writable(record.text, job.output_format, where)
                if not skips_blank or record.text.strip():
                    records.append(record)
        except InputError as refusal:
            error = refusal
        findings = self._find([record.text for record in records])
        tagged = list(zip(records, findings))
        if not job.least_certain_first:
            return Tagged([format_output(tagged, field, job.output_format)], [], chunk.progress, error)
        outputs = [format_output([each], field, job.output_format) for each in tagged]
        certainties = [certainty for _, certainty in findings if certainty is not None]
        return Tagged(outputs, certainties, chunk.progress, error)

    def _find(self, texts: Sequence[str]) -> list[Findings]:
        if self._job.needs_certainty:
            return self._extractor.with_certainty(texts)
        return list(map(Findings, self._extractor(texts)))


_worker: _Worker | None = None


def _tag_in_process(job: Job, chunk: Chunk) -> Tagged:
    # The pipeline loads here, because an error in the pool's initializer would never reach the parent.
    global _worker
    _worker = _worker or _Worker(job)
    return _worker.tag(chunk)


def _prepare_process() -> None:
    # Torch, if the model needs it, gets one thread. With more, the workers would compete for the cores.
    os.environ["OMP_NUM_THREADS"] = "1"
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    """End this worker when its parent ends. A pool's workers would outlive a parent that was killed."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
