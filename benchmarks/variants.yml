# What `reproduce.py` can train. A variant is a preset, or the variant that it is `like`, with
# config overrides, for all runs (`set`) or for a dataset, a device or both;
# `~` stands for `components.ner.model`. Dev is scored once an epoch, and patience is
# converted to epochs by the preset's eval_frequency: 400 steps for bigcnn, 4,000 for mcl.

# The papers' models at full size. On a CPU they stop long before their rates have decayed, so the
# weights are averaged to make up for it, and MCL takes 4 or 8 sentences a batch.
bigcnn:
  preset: bigcnn
  gpu: {training.max_epochs: 40, training.patience: 0, training.optimizer.average_decay: 0.998}
  resume-gpu: {training.max_epochs: 22, training.optimizer.average_decay: 0.999}
  msra-gpu: {training.max_epochs: 11, training.batcher.size: 32, training.optimizer.average_decay: 0.9995}
  cpu: {training.max_epochs: 12, training.patience: 1600, training.optimizer.average_decay: 0.997}
  resume-cpu: {training.max_epochs: 12, training.patience: 0, training.optimizer.average_decay: 0.999}
mcl:
  preset: mcl
  gpu: {training.max_epochs: 18, training.patience: 0, training.optimizer.average_decay: 0.998}
  weibo-gpu: {training.batcher.size: 4}
  resume-gpu: {training.batcher.size: 8, training.optimizer.average_decay: 0.999}
  msra-gpu:
    training.max_epochs: 14
    training.optimizer.average_decay: 0.9995
    training.batcher:
      {"@batchers": spacy-bigcnn.CharacterBatches.v1, steps: 1, fewest_characters: 2000, most_characters: 2000}
  cpu:
    training.max_epochs: 10
    training.patience: 12000
    training.batcher.size: 8
    training.optimizer.average_decay: 0.997
  weibo: {~.encoder.width: 100}
  weibo-cpu: {training.max_epochs: 14, training.patience: 0, training.batcher.size: 4, training.optimizer.average_decay: 0.998}
  resume-cpu: &sorted  # Batches of as many characters, but of similar lengths: half the time.
    training.max_epochs: 8
    training.batcher:
      {"@batchers": spacy-bigcnn.CharacterBatches.v1, steps: 1, fewest_characters: 400, most_characters: 400}
bigcnn_bert:
  preset: bigcnn_bert
  gpu: &fine-tuned {training.max_epochs: 12, training.patience: 0, training.optimizer.average_decay: 0.997}
  resume-gpu: {training.max_epochs: 7}
  cpu: {training.max_epochs: 4, training.optimizer.average_decay: 0.99}
mcl_bert:
  preset: mcl_bert
  gpu: *fine-tuned
  resume-gpu: {training.max_epochs: 7}
  cpu: {<<: *sorted, training.max_epochs: 4, training.optimizer.average_decay: 0.99}
  weibo: {~.encoder.width: 100}
softlexicon:
  like: mcl
  set: {~.losses: null}
mcl-one-sentence:
  like: mcl
  weibo-gpu: {training.batcher.size: 1, training.max_epochs: 12, training.optimizer.average_decay: 0.9995}
bigcnn-100-epochs:
  like: bigcnn
  weibo-gpu: {training.max_epochs: 100}
bert_crf:
  like: mcl_bert
  set:
    ~.features.characters: null
    ~.features.lexicon: null
    ~.losses: null
    ~.encoder: {"@layers": spacy-bigcnn.NoEncoder.v1}
    training.dropout: 0.1
    paths.vectors: null
    paths.char_vectors: null
  weibo: {}

# BiGCNN's Tables 2 and 4, with the embeddings projected to 64 in place of 400.
bigcnn-64:
  like: bigcnn
  set: {~.width: 64, ~.mixed_precision: false}
  resume-cpu: {}
  cpu: {training.max_epochs: 10, training.optimizer.average_decay: 0.997}
bilstm-64:
  like: bigcnn-64
  set: {~.encoder: {"@layers": spacy-bigcnn.BiLSTM.v1, width: 64}}
grn-64:
  like: bigcnn-64
  set: {~.encoder: {"@layers": spacy-bigcnn.GRN.v1, width: 64}}
transformer-64:
  like: bigcnn-64
  set: {~.encoder: {"@layers": spacy-bigcnn.Transformer.v1}}
bigcnn-64-no-direction:
  like: bigcnn-64
  set: {~.encoder.directional: false}
bigcnn-64-no-gcu:
  like: bigcnn-64
  set: {~.encoder.gate: none}
bigcnn-64-glu:
  like: bigcnn-64
  set: {~.encoder.gate: glu}
bigcnn-64-no-glyph:
  like: bigcnn-64
  set: {~.features.glyphs: null}
bigcnn-64-radical:
  like: bigcnn-64
  set:
    ~.features.glyphs: null
    ~.features.radicals: {"@layers": spacy-bigcnn.Radicals.v1, width: 20}

# MCL's Table 3 and Figure 3, with the word vectors and the BiLSTM reduced to 64.
mcl-64:
  like: mcl
  set: {~.features.lexicon.width: 64, ~.encoder.width: 64}
  weibo: {}
  weibo-cpu: {training.max_epochs: 12}
mcl-64-no-ccl:
  like: mcl-64
  set: {~.losses.ccl: null}
mcl-64-no-bcl:
  like: mcl-64
  set: {~.losses.bcl: null}
softlexicon-64:
  like: mcl-64
  set: {~.losses: null}
mcl-64-pkuseg:
  like: mcl-64
  set: {paths.lexicon: pkuseg}
softlexicon-64-pkuseg:
  like: softlexicon-64
  set: {paths.lexicon: pkuseg}

fast:
  preset: fast
  set: {paths.vectors: null, paths.char_vectors: null}
accurate:
  preset: accurate

# What each ingredient of `fast` is worth, and two that were left out.
fast-scratch:
  preset: fast
  set: {paths.start: null}
fast-scratch-no-lexicon:
  like: fast-scratch
  set: {~.features.lexicon: null}
fast-scratch-no-classes:
  like: fast-scratch
  set: {~.features.classes: null}
fast-scratch-no-bert-table:
  like: fast-scratch
  set: {paths.char_vectors: null}
fast-scratch-no-hiding:
  like: fast-scratch
  set: {~.features.characters.drop: 0.0, ~.features.classes.drop: 0.0, ~.features.lexicon.drop: 0.0}
fast-scratch-no-averaging:
  like: fast-scratch
  set: {training.optimizer.average_decay: 0.0}
fast-scratch-loose-clipping:
  like: fast-scratch
  set: {training.optimizer.grad_clip: 5.0}
fast-scratch-contrastive:
  like: fast-scratch
  set: {~.losses: {ccl: {"@losses": spacy-bigcnn.CCL.v1}, bcl: {"@losses": spacy-bigcnn.BCL.v1}}}
fast-scratch-bigcnn:
  like: fast-scratch
  set: {~.width: 64, ~.mixed_precision: false, ~.encoder: {"@layers": spacy-bigcnn.BiGCNN.v1}}
