title: "Chinese named entity recognition with spacy-bigcnn"
description: "Convert a public corpus, then train, evaluate and package a pipeline on it."

# Override any of these: python -m spacy project run all . --vars.dataset weibo
vars:
  dataset: "resume"  # resume, weibo, msra, ontonotes, cluener, uner, youku, chip2020 or sample
  preset: "fast"
  gpu_id: -1
  source: ""  # a local folder to read in place of the downloads; ontonotes needs one
  options: ""  # more options for the command, such as "--vectors zh_core_web_md"

directories: ["corpus", "training", "metrics", "packages"]

workflows:
  all: [convert, train, evaluate, package]
  reproduce: [convert-all, train-variants, report]
  ready: [convert-all, train-ready]

commands:
  - name: convert
    help: "Fetch or read the dataset, check its sums, and write DocBins"
    script:
      - "python scripts/prepare.py ${vars.dataset} --output corpus/${vars.dataset} --source '${vars.source}'"

  - name: train
    help: "Train the preset, choosing the best model on dev"
    script:
      - >-
        python -m spacy_bigcnn train corpus/${vars.dataset}/train.spacy --dev corpus/${vars.dataset}/dev.spacy
        --preset ${vars.preset} --gpu-id ${vars.gpu_id} --output training/${vars.dataset}-${vars.preset}
        --overwrite ${vars.options}
    deps:
      - "corpus/${vars.dataset}/train.spacy"
      - "corpus/${vars.dataset}/dev.spacy"
      - "configs/${vars.preset}.cfg"
    outputs: ["training/${vars.dataset}-${vars.preset}/model-best"]

  - name: evaluate
    help: "Score the model on the test set"
    script:
      - >-
        python -m spacy_bigcnn evaluate training/${vars.dataset}-${vars.preset}/model-best
        corpus/${vars.dataset}/test.spacy --train corpus/${vars.dataset}/train.spacy --gpu-id ${vars.gpu_id}
        --output metrics/${vars.dataset}-${vars.preset}.json --report metrics/${vars.dataset}-${vars.preset}.html
    deps: ["training/${vars.dataset}-${vars.preset}/model-best"]

  - name: package
    help: "Build a wheel of the model"
    script:
      - >-
        python -m spacy package training/${vars.dataset}-${vars.preset}/model-best packages
        --name ${vars.dataset}_${vars.preset} --version 0.1.0 --build wheel --force
    deps: ["training/${vars.dataset}-${vars.preset}/model-best"]

  - name: convert-all
    help: "Convert every corpus that needs no licence"
    script:
      - "python scripts/prepare.py resume --output corpus/resume --source '${vars.source}'"
      - "python scripts/prepare.py weibo --output corpus/weibo --source '${vars.source}'"
      - "python scripts/prepare.py msra --output corpus/msra --source '${vars.source}'"
      - "python scripts/prepare.py cluener --output corpus/cluener --source '${vars.source}'"
      - "python scripts/prepare.py uner --output corpus/uner --source '${vars.source}'"
      - "python scripts/prepare.py youku --output corpus/youku --source '${vars.source}'"
      - "python scripts/prepare.py chip2020 --output corpus/chip2020 --source '${vars.source}'"
      - "python scripts/prepare.py sample --output corpus/sample --source '${vars.source}'"
      - "python scripts/prepare.py wikipedia --output corpus/wikipedia --source '${vars.source}'"

  - name: open-corpus
    help: "Join the open corpus's labels to their sentences, and write DocBins"
    script: ["python -m scripts.open_corpus build --source '${vars.source}'"]

  - name: train-variants
    help: "Train datasets × variants × seeds; see benchmarks/reproduce.py --help for the options"
    script: ["python benchmarks/reproduce.py --gpu-id ${vars.gpu_id} ${vars.options}"]

  - name: report
    help: "Rewrite the docs' tables and plots from benchmarks/results"
    script: ["python benchmarks/report.py"]

  - name: train-ready
    help: "Train the pipeline that ships in the package"
    script: ["python scripts/ready.py --gpu-id ${vars.gpu_id} ${vars.options}"]

# scripts/prepare.py fetches the files of the chosen dataset and checks them against these sums.
assets:
  - dest: "assets/downloads/resume/train.char.bmes"
    url: "https://raw.githubusercontent.com/jiesutd/LatticeLSTM/24d17f4270f11d2f75046789d8b67eaa2b907dce/ResumeNER/train.char.bmes"
    checksum: "badab28955123a81149f5d3148290bf1"
    extra: true
  - dest: "assets/downloads/resume/dev.char.bmes"
    url: "https://raw.githubusercontent.com/jiesutd/LatticeLSTM/24d17f4270f11d2f75046789d8b67eaa2b907dce/ResumeNER/dev.char.bmes"
    checksum: "3053f33e3347af60dabc03e5e2a98dd6"
    extra: true
  - dest: "assets/downloads/resume/test.char.bmes"
    url: "https://raw.githubusercontent.com/jiesutd/LatticeLSTM/24d17f4270f11d2f75046789d8b67eaa2b907dce/ResumeNER/test.char.bmes"
    checksum: "a0b7592d9fc2f254a03d9cf0bf81ba7a"
    extra: true
  - dest: "assets/downloads/weibo/weiboNER_2nd_conll.train"
    url: "https://raw.githubusercontent.com/hltcoe/golden-horse/7a73c08e45ed94312af4ef2d97cc35a47d029e99/data/weiboNER_2nd_conll.train"
    checksum: "452359bfc9c5b1a5196b16772e5ff8bb"
    extra: true
  - dest: "assets/downloads/weibo/weiboNER_2nd_conll.dev"
    url: "https://raw.githubusercontent.com/hltcoe/golden-horse/7a73c08e45ed94312af4ef2d97cc35a47d029e99/data/weiboNER_2nd_conll.dev"
    checksum: "1c0d3912fb7162d9c36450efe34dedd4"
    extra: true
  - dest: "assets/downloads/weibo/weiboNER_2nd_conll.test"
    url: "https://raw.githubusercontent.com/hltcoe/golden-horse/7a73c08e45ed94312af4ef2d97cc35a47d029e99/data/weiboNER_2nd_conll.test"
    checksum: "8e098069b27c3765726416ecce6b1b01"
    extra: true
  - dest: "assets/downloads/msra/dh_msra.zip"
    url: "https://raw.githubusercontent.com/SophonPlus/ChineseNlpCorpus/f372bcff7127a4d3a6c23e7f38821da7fd04438c/datasets/dh_msra/dh_msra.zip"
    checksum: "b06d9c3b2c1511f88dc282eb3a8ba408"
    extra: true
  - dest: "assets/downloads/msra/test.char.bmes"
    url: "https://raw.githubusercontent.com/v-mipeng/LexiconAugmentedNER/4975b8beec9d70ec4a844990e9fc5803512cb255/data/MSRA/test.char.bmes"
    checksum: "d1a665e885ad8f0384642969e6e06263"
    extra: true
  - dest: "assets/downloads/cluener/train.json"
    url: "https://raw.githubusercontent.com/hemingkx/CLUENER2020/4bfd0b5fdd1537558f0c32dd28339af1f337afc9/BERT-CRF/data/clue/train.json"
    checksum: "f85adee4fb969671db9b1f56e539573f"
    extra: true
  - dest: "assets/downloads/cluener/test.json"
    url: "https://raw.githubusercontent.com/hemingkx/CLUENER2020/4bfd0b5fdd1537558f0c32dd28339af1f337afc9/BERT-CRF/data/clue/test.json"
    checksum: "ecf3cf49219eb6a5a32fe958da713f04"
    extra: true
  - dest: "assets/downloads/uner/zh_gsdsimp-ud-train.iob2"
    url: "https://raw.githubusercontent.com/UniversalNER/UNER_Chinese-GSDSIMP/1f0307599dece7b83f4cba90ce9b63ef37a7b162/zh_gsdsimp-ud-train.iob2"
    checksum: "4ce98806d11c3f51f682da401aeeed16"
    extra: true
  - dest: "assets/downloads/uner/zh_gsdsimp-ud-dev.iob2"
    url: "https://raw.githubusercontent.com/UniversalNER/UNER_Chinese-GSDSIMP/1f0307599dece7b83f4cba90ce9b63ef37a7b162/zh_gsdsimp-ud-dev.iob2"
    checksum: "29d1e21a946bfcfde55593757ffd544d"
    extra: true
  - dest: "assets/downloads/uner/zh_gsdsimp-ud-test.iob2"
    url: "https://raw.githubusercontent.com/UniversalNER/UNER_Chinese-GSDSIMP/1f0307599dece7b83f4cba90ce9b63ef37a7b162/zh_gsdsimp-ud-test.iob2"
    checksum: "42f935210a7a505b57e4bfd863abc1f9"
    extra: true
  - dest: "assets/downloads/uner/zh_gsd-ud-test.iob2"
    url: "https://raw.githubusercontent.com/UniversalNER/UNER_Chinese-GSD/2a0c196d7a54d41119fd069874e976a58f0d7dad/zh_gsd-ud-test.iob2"
    checksum: "eaa76c0fce003febee33ab34e59d2335"
    extra: true
  - dest: "assets/downloads/youku/train.txt"
    url: "https://raw.githubusercontent.com/allanj/ner_incomplete_annotation/a885c29bba4178885dcf4b674019650775d9512c/data/youku/train.txt"
    checksum: "5ba298c153fcbb58b1e8d498398e7a40"
    extra: true
  - dest: "assets/downloads/youku/dev.txt"
    url: "https://raw.githubusercontent.com/allanj/ner_incomplete_annotation/a885c29bba4178885dcf4b674019650775d9512c/data/youku/dev.txt"
    checksum: "9f036acf9c75dfe9699a8c5305684a72"
    extra: true
  - dest: "assets/downloads/youku/test.txt"
    url: "https://raw.githubusercontent.com/allanj/ner_incomplete_annotation/a885c29bba4178885dcf4b674019650775d9512c/data/youku/test.txt"
    checksum: "3f111c4a456b84e0b952023b3209e3cb"
    extra: true
  - dest: "assets/downloads/chip2020/val_data.txt"
    url: "https://raw.githubusercontent.com/GuocaiL/nlp_corpus/d2ddae782d8a240186dbee4e80d1531771f16690/open_ner_data/2020_ccks_ner/chip_2020_1_train/val_data.txt"
    checksum: "986b5aa29568e4f08130c66e5f8fc79e"
    extra: true
  - dest: "assets/downloads/text/cmrc2018_dev.json"
    url: "https://raw.githubusercontent.com/ymcui/cmrc2018/c0eb1b6ba219847457e6af3180da722bbeb656af/squad-style-data/cmrc2018_dev.json"
    checksum: "853b80709ff2d071f9fce196521b843c"
    extra: true
  - dest: "assets/downloads/text/cmrc2018_trial.json"
    url: "https://raw.githubusercontent.com/ymcui/cmrc2018/c0eb1b6ba219847457e6af3180da722bbeb656af/squad-style-data/cmrc2018_trial.json"
    checksum: "070f8ade5b15cfdb095c1fcef9cf43c1"
    extra: true
