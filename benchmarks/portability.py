"""Whether another CPU computes what this one does.

It needs only numba, numpy and safetensors, so it also runs under an emulator such as qemu.
Run it on each, and compare what it prints: a hash of the ready pipeline's emissions, its entities, and
the dot-product instructions in the compiled product.
"""

import hashlib
import os
import re
from pathlib import Path
from tempfile import TemporaryDirectory

with TemporaryDirectory() as empty:
    os.environ["NUMBA_CACHE_DIR"] = empty  # Code from the cache cannot be disassembled.
    import spacy_bigcnn
    from spacy_bigcnn import storage
    from spacy_bigcnn.features.characters import Characters
    from spacy_bigcnn.features.lexicon import SoftLexicon
    from spacy_bigcnn.features.wordclasses import WordClasses
    from spacy_bigcnn.model import Architecture
    from spacy_bigcnn.predictor import Predictor
    from spacy_bigcnn.runtime.matmul import multiply
    from spacy_bigcnn.specs import ModuleSpec

    # As in its config, which only spaCy can read.
    features = {
        "characters": Characters(64),
        "classes": WordClasses(32),
        "lexicon": SoftLexicon(96, weighted=False),
    }
    architecture = Architecture(features, ModuleSpec("BiLSTM", width=96, depth=1), width=96, window=128)
    folder = Path(spacy_bigcnn.__file__).with_name("ready") / "ner"
    model = storage.restore(architecture, lambda name: (folder / name).read_bytes(), origin="ready").model
    predictor, texts = Predictor(model), ["林晓舟昨天从广州飞往沈阳。", "她加入了阿里巴巴。"] * 7
    print(hashlib.sha256(predictor.emissions(model.folding(texts))).hexdigest()[:16])
    print([(*entity[:3], round(entity.score, 6)) for entity in predictor.predict(texts)[0].entities])
    (assembly,) = multiply.inspect_asm().values()
    print({name: len(re.findall(rf"\b{name}\b", assembly)) for name in ("sdot", "vpdpbusd", "vpmaddwd")})
