"""Tagging chunks, here or in other processes.

spaCy's `n_process` sends every Doc back serialised, which is slower than tagging it. These workers
take lines and return finished output.
"""

import multiprocessing
import os
import signal
from collections.abc import Generator, Iterable
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import partial
from pathlib import Path
from queue import Queue
from threading import Thread
from typing import NamedTuple

from ..errors import InputError
from .extractor import Extractor
from .reading import Chunk, InputText, parse_record
from .writing import OutputFormat, check_writable, format_output

CHUNKS_AHEAD_PER_WORKER = 3
_NOTHING = Chunk("", 0, [])


class Job(NamedTuple):
    model: str | None
    gpu_id: int
    dictionary: Path | None
    threshold: float | None
    is_jsonl: bool
    text_field: str
    output_format: OutputFormat


class Tagged(NamedTuple):
    """A chunk's output, up to the line that `error` names."""

    output: bytes
    progress: int
    error: InputError | None


def tag_chunks(job: Job, chunks: Iterable[Chunk], n_process: int) -> Generator[Tagged, None, None]:
    """Results in order. The first is empty and needs no input: it says that the pipeline has loaded."""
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

    def tag(self, chunk: Chunk) -> Tagged:
        field = self._job.text_field
        texts, error = [], None
        try:
            for number, line in enumerate(chunk.lines, start=chunk.first):
                where = f"{chunk.place} {number}"
                text = parse_record(line, field, where) if self._job.is_jsonl else InputText(line)
                self._extractor.check(text.text, where)
                check_writable(text.text, self._job.output_format, where)
                texts.append(text)
        except InputError as refusal:
            error = refusal
        tagged = list(zip(texts, self._extractor([text.text for text in texts])))
        return Tagged(format_output(tagged, field, self._job.output_format), chunk.progress, error)


_worker: _Worker | None = None


def _tag_in_process(job: Job, chunk: Chunk) -> Tagged:
    # Not loaded by the pool's initializer, whose errors never reach the parent.
    global _worker
    _worker = _worker or _Worker(job)
    return _worker.tag(chunk)


def _prepare_process() -> None:
    os.environ["OMP_NUM_THREADS"] = (
        "1"  # Read by torch, if the model needs it. More would fight for the cores.
    )
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    """A pool's workers would otherwise outlive a parent that was killed."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
