"""Train the ready pipeline. Each step is skipped once it is done.

MSRA and UNER draw entities differently: UNER keeps an address in one piece, and leaves out former
states and names used as adjectives. Mixed as they are, MSRA's 14 times larger text overrules UNER.
So each has a BERT teacher of its own, which labels raw text of its own kind, and the student sees
enough of both to tell from a sentence's style which convention holds.

Neither corpus has today's names or informal writing. Those come from the model-labelled texts in
assets, which MSRA's teacher learns from too, and so passes on through the raw text.
"""

import argparse
import random
import re
import shutil
from dataclasses import replace
from pathlib import Path

import spacy

from spacy_bigcnn.corpus import Record, read_corpus
from spacy_bigcnn.features.wordclasses import read_jieba
from spacy_bigcnn.pipeline.loading import READY_PATH, load_pipeline, use_gpu
from spacy_bigcnn.text.folding import standard_folding
from spacy_bigcnn.training.distillation import taught_corpus
from spacy_bigcnn.training.loop import BEST
from spacy_bigcnn.training.presets import make_config
from spacy_bigcnn.training.run import train_on_records
from spacy_bigcnn.training.teaching import Teacher, label_text, split_raw_text

LABELS = ["LOC", "ORG", "PER"]
THREE_LABELS = {"PERSON": "PER", "GPE": "LOC", "FAC": "LOC"}
OTHER_CORPORA = ["cluener", "resume", "weibo"]  # Only their training text is used, not their labels.
REPEATS = 3  # of the small corpora, in each of the student's epochs
COMMON_WORDS = 150_000
GENRES = Path(__file__).parents[1] / "assets/genres"
MODEL = "components.ner.model"

TEACHER = {
    f"{MODEL}.features.characters": None,
    f"{MODEL}.features.lexicon": None,
    f"{MODEL}.losses": None,
    f"{MODEL}.encoder": {"@layers": "spacy-bigcnn.NoEncoder.v1"},
}
TEACHING = {
    "training.dropout": 0.1,
    "training.batcher": {
        "@batchers": "spacy-bigcnn.CharacterBatches.v1",
        "steps": 1,
        "fewest_characters": 800,
        "most_characters": 800,
    },
    "training.optimizer": {
        "@optimizers": "spacy-bigcnn.Optimizer.v1",
        "algorithm": "adamw",
        "learn_rate": 0.002,
        "bert_learn_rate": 5e-5,
        "warmup_steps": 30,
        "average_decay": 0.99,
        "decay": {"@schedules": "spacy-bigcnn.CosineDecay.v1"},
    },
}


class Workflow:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options, self.work = options, options.work

    def records(self, corpus: str, split: str) -> list[Record]:
        return read_corpus(self.options.corpus / corpus / f"{split}.spacy").records

    def model_labelled(self, split: str) -> list[Record]:
        """The sample corpus's split, and of each genre every tenth text for dev or the rest for train."""
        genres = read_corpus(GENRES, rename=THREE_LABELS, assume=["code-points"]).records
        genres = [replace(r, entities=tuple(e for e in r.entities if e.label in LABELS)) for r in genres]
        held_out = split == "dev"
        return self.records("sample", split) + [r for n, r in enumerate(genres) if (n % 10 == 0) == held_out]

    def train(
        self,
        name: str,
        preset: str,
        overrides: dict,
        train: list[Record],
        dev: list[Record],
        source: str | None = None,
    ) -> str:
        score = train_on_records(
            self.work / name, preset, overrides, train, dev, source=source, gpu_id=self.options.gpu_id
        )
        print(f"{name}: dev F1 {score:.4f}")
        return str(self.work / name / BEST)

    def train_teachers(self) -> tuple[str, str]:
        msra = self.records("msra", "train")
        msra = random.Random(0).sample(msra, min(self.options.teacher_sentences, len(msra)))
        news = self.train(
            "news-teacher",
            "mcl_bert",
            TEACHER | TEACHING | {"paths.bert": self.options.bert, "training.max_epochs": 1},
            msra + self.model_labelled("train"),
            self.records("msra", "dev")[::16] + self.model_labelled("dev")[::4],
        )
        encyclopedia = self.train(
            "encyclopedia-teacher",
            "mcl_bert",
            TEACHING | {"training.max_epochs": 2},
            self.records("uner", "train"),
            self.records("uner", "dev")[::2],
            source=news,
        )
        return news, encyclopedia

    def label(self, news: str, encyclopedia: str) -> Path:
        held_out = [
            record.text
            for corpus in ("msra", "uner", "sample", *OTHER_CORPORA)
            for split in ("dev", "test")
            for record in self.records(corpus, split)
        ]
        raw = {
            "news": (
                news,
                "\n".join(r.text for corpus in OTHER_CORPORA for r in self.records(corpus, "train")),
            ),
            "encyclopedia": (encyclopedia, (self.options.corpus / "wikipedia/raw.txt").read_text("utf-8")),
        }
        for name, (teacher, text) in raw.items():
            # Weibo's emoji are lost to U+FFFD, and a teacher takes runs of that for names.
            texts = [t.replace("\ufffd", "") for t in split_raw_text(text, leave_out=held_out)]
            label_text(
                [Teacher(load_pipeline(teacher), {}, LABELS)], texts, LABELS, self.work / f"{name}.jsonl"
            )
        taught = self.work / "taught.jsonl"
        taught.write_bytes(b"".join((self.work / f"{name}.jsonl").read_bytes() for name in raw))
        return taught

    def write_lexicon(self) -> Path:
        """The vectors' commonest Chinese words, and the rest of them that jieba knows."""
        vocab, path = load_pipeline(self.options.vectors).vocab, self.work / "lexicon.txt"
        folded = standard_folding()([vocab.strings[key] for key in vocab.vectors.key2row]).strings()
        chinese = [word for word in dict.fromkeys(folded) if re.fullmatch("[\u4e00-\u9fff]+", word)]
        known = [word for word in read_jieba()[0] if vocab.has_vector(word)]
        path.write_text("\n".join(dict.fromkeys(chinese[:COMMON_WORDS] + known)), "utf-8")
        return path

    def train_student(self, taught: Path) -> str:
        overrides = {
            "paths.start": None,
            "paths.vectors": self.options.vectors,
            "paths.char_vectors": self.options.bert,
            "paths.lexicon": str(self.write_lexicon()),
            **taught_corpus(taught),
            "training.max_epochs": self.options.epochs,
            "training.patience": 0,
            # Far more text than a user's corpus, and no weights to start from.
            "training.dropout": 0.15,
            "training.optimizer.learn_rate": 0.005,
            "training.optimizer.average_decay": 0.999,
        }
        small = self.records("uner", "train") + self.model_labelled("train")
        train = self.records("msra", "train") + REPEATS * small
        # As much of each, so that the choice of epoch does not follow one convention.
        dev = self.records("msra", "dev")[::3] + self.records("uner", "dev") + self.model_labelled("dev")
        return self.train("student", "fast", overrides, train, dev)

    def publish(self, student: str) -> None:
        """In 16 bits, and without this machine's paths."""
        config = make_config("fast")
        nlp = spacy.util.load_model_from_config(config, auto_fill=True)
        nlp.get_pipe("ner").from_disk(Path(student, "ner"))
        nlp.meta.update(
            name="bigcnn_ready", version="0.1.0", description="PER, LOC and ORG in general Chinese text"
        )
        shutil.rmtree(self.options.output, ignore_errors=True)
        nlp.to_disk(self.options.output)
        nlp.get_pipe("ner").to_disk(self.options.output / "ner", half=True)


def main() -> None:
    parser = argparse.ArgumentParser(description="Train the ready pipeline.")
    parser.add_argument("--corpus", type=Path, default=Path("corpus"), help="holds a folder for each dataset")
    parser.add_argument("--work", type=Path, default=Path("training/ready"))
    parser.add_argument("--output", type=Path, default=READY_PATH)
    parser.add_argument("--vectors", default="zh_core_web_md")
    parser.add_argument("--bert", default="google-bert/bert-base-chinese")
    parser.add_argument("--teacher-sentences", type=int, default=7_000, help="of MSRA's, for its teacher")
    parser.add_argument("--epochs", type=int, default=18)
    parser.add_argument("--gpu-id", type=int, default=-1)
    workflow = Workflow(parser.parse_args())
    use_gpu(workflow.options.gpu_id)
    workflow.publish(workflow.train_student(workflow.label(*workflow.train_teachers())))


if __name__ == "__main__":
    main()
