# What report.py prints for the keys of a results section. `corner` heads the first column.
# A section of plain values becomes a table of two columns, the second headed by `value`.

quality/ready: {corner: Test set, keys: {ready: The ready pipeline, zh_core_web_sm: "`zh_core_web_sm`"}}
quality/int8:
  corner: Corpus and preset
  keys:
    float32: Dev F1 in float32
    8 bits: Dev F1 in 8 bits
    msra/fast: MSRA, `fast`
    cluener/fast: CLUENER, `fast`
    cluener/accurate: CLUENER, `accurate`
    resume/bigcnn: Resume, `bigcnn`
    resume/mcl: Resume, `mcl`
quality/documents: {corner: Sentences in a document, value: Test F1, keys: {"4365": "All 4,365"}}
quality/traditional: {corner: Script of the test text, value: Test F1, keys: {test: Simplified, test-traditional: Traditional}}
adding_labels/test: {corner: Pipeline}
quality/calibration:
  corner: Corpus and scores
  keys:
    temperature: Temperature
    error: Expected calibration error
    msra, as saved: MSRA, as saved
    msra, raw: MSRA, uncalibrated
    cluener, as saved: CLUENER, as saved
    cluener, raw: CLUENER, uncalibrated
nesting/chip2020: {corner: Model}

speed/papers:
  corner: Preset
  keys: {ours: Characters a second, plain: As plain torch modules, plain batch: Their best batch size, bigcnn: "`bigcnn`", mcl: "`mcl`"}
speed/command:
  corner: Measurement
  value: Result
  keys:
    nlp.pipe: "`nlp.pipe` on the same text, characters a second"
    tag, 1: "`tag`, characters a second after start-up"
    tag, 2: "`tag --n-process 2`, characters a second"
    start-up seconds, 1: "`tag`, seconds of start-up"
    start-up seconds, 2: "`tag --n-process 2`, seconds of start-up"
speed/crf:
  corner: Work
  value: Microseconds
  keys:
    loss: Loss and gradient of 32 sentences
    loss, pytorch-crf: The same in pytorch-crf
    decode: Decoding one sentence
    decode, pytorch-crf: The same in pytorch-crf
labels/speeds: {corner: Labels}
start_up/plain: {corner: Step, value: Result}

limits/long_document: {corner: Measurement, value: Result}
limits/long_record: {corner: Training data}
limits/extract: {corner: Texts tagged, value: Memory of the process in MB}
limits/dictionary:
  corner: Measurement
  value: Result
  keys: {seconds to load: Seconds to load it, without: Characters a second without it, with: Characters a second with it}
limits/vectors: {corner: Limit, keys: {seconds: Seconds, extra MB: Extra memory in MB}}

teacher/agreement: {corner: Comparison}
teacher/scores: {corner: F1 on}
teacher/labels: {corner: Label}
encoders-gpu/speeds: {corner: Encoder}
