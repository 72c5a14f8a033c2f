title: "Chinese named entity recognition with spacy-bigcnn"
description: "Convert a public corpus, then train, evaluate and package a pipeline on it."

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
  - dest: "assets/downloads/text/cmrc2018_dev.json"
    url: "https://raw.githubusercontent.com/ymcui/cmrc2018/c0eb1b6ba219847457e6af3180da722bbeb656af/squad-style-data/cmrc2018_dev.json"
    checksum: "853b80709ff2d071f9fce196521b843c"
    extra: true
  - dest: "assets/downloads/text/cmrc2018_trial.json"
    url: "https://raw.githubusercontent.com/ymcui/cmrc2018/c0eb1b6ba219847457e6af3180da722bbeb656af/squad-style-data/cmrc2018_trial.json"
    checksum: "070f8ade5b15cfdb095c1fcef9cf43c1"
    extra: true
