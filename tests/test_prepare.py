import hashlib
import importlib.util
import io
import json
import shlex
import zipfile
from importlib.metadata import requires
from pathlib import Path

import pytest
import requests
import srsly

from spacy_bigcnn.corpus import read_corpus

ROOT = Path(__file__).parent.parent
spec = importlib.util.spec_from_file_location("prepare", ROOT / "scripts/prepare.py")
prepare = importlib.util.module_from_spec(spec)
spec.loader.exec_module(prepare)

COLUMNS = "杭 B-LOC\n州 E-LOC\n"
RESUME = {f"resume/{split}.char.bmes": COLUMNS for split in prepare.SPLITS}


@pytest.fixture
def publish(tmp_path, monkeypatch):
    """Pins files in a project.yml of the test's own, and serves them from a mock. Gives what is served."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(prepare, "ROOT", tmp_path)
    real_pins = {pin["dest"]: pin for pin in srsly.read_yaml(ROOT / "project.yml")["assets"]}
    served = {}

    def get(url, timeout):
        response = requests.Response()
        response.status_code = 200 if url in served else 404
        response.raw = io.BytesIO(served.get(url, b""))
        return response

    def publish(files):
        served.update(
            {name: data.encode() if isinstance(data, str) else data for name, data in files.items()}
        )
        pins = [
            {**real_pins[f"assets/downloads/{name}"], "url": name, "checksum": hashlib.md5(data).hexdigest()}
            for name, data in served.items()
        ]
        srsly.write_yaml(tmp_path / "project.yml", {"assets": pins})
        return served

    monkeypatch.setattr(requests, "get", get)
    return publish


def run(arguments):
    prepare.main([*arguments.split(), "--output", "out"])


def failure(arguments):
    with pytest.raises(SystemExit) as stop:
        run(arguments)
    assert "\n" not in stop.value.code
    assert not Path("out").exists()
    return stop.value.code


def texts(split):
    return [record.text for record in read_corpus(f"out/{split}.spacy").records]


def write(name, content):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(content, encoding="utf-8")


def test_files_are_fetched_once(publish, capsys):
    served = publish(RESUME)
    run("resume")
    assert "train: 1 records, 2 characters, 1 entities" in capsys.readouterr().out
    served.clear()
    run("resume")
    assert texts("train") == texts("dev") == texts("test") == ["杭州"]


@pytest.mark.parametrize(("content", "cause"), [(None, "HTTP 404"), (b"<html>", "is not the pinned file")])
def test_a_failed_download_is_not_kept(publish, content, cause):
    served = publish(RESUME)
    del served["resume/dev.char.bmes"]
    if content:
        served["resume/dev.char.bmes"] = content
    assert cause in failure("resume")
    assert not Path("assets/downloads/resume/dev.char.bmes").exists()


def test_a_local_folder_is_checked_and_never_added_to(publish):
    publish(RESUME)
    assert "train.char.bmes is missing" in failure("resume --source local")
    write("local/resume/train.char.bmes", COLUMNS + "\n")
    assert "train.char.bmes is altered" in failure("resume --source local")


def test_msra_leaves_out_the_archives_test_part(publish, monkeypatch):
    monkeypatch.setattr(prepare, "MSRA_TRAINING_BLOCKS", 2001)
    blocks = ["杭\tB-LOC", "州\tI-LOC", *(f"{chr(0x4E00 + n)}\tB-LOC" for n in range(1, 2100))]
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("dh_msra.txt", "\n\n".join(blocks))
    publish({"msra/dh_msra.zip": content.getvalue(), "msra/test.char.bmes": "苏 S-NS\n"})
    splits = prepare.msra(prepare.Assets(Path("downloads"), may_download=True))
    assert (len(splits["train"].records), splits["train"].records[0].text) == (1900, "杭州")
    assert [record.text for record in splits["dev"].records] == [chr(0x4E00 + n) for n in range(1900, 2000)]
    assert splits["test"].label_counts == {"LOC": 1}


def test_cluener_dev_is_the_end_of_train(publish):
    lines = [json.dumps({"text": f"杭{n}", "label": {"address": {"杭": [[0, 0]]}}}) for n in range(1002)]
    publish({"cluener/train.json": "\n".join(lines), "cluener/test.json": lines[0]})
    splits = prepare.cluener(prepare.Assets(Path("downloads"), may_download=True))
    assert [record.text for record in splits["train"].records] == ["杭0", "杭1"]
    assert len(splits["dev"].records) == 1000


def test_youku_keeps_its_own_split(publish):
    publish({f"youku/{split}.txt": f"{split[-1]} B-PER\r\n" for split in prepare.SPLITS})
    run("youku")
    assert (texts("train"), texts("dev"), texts("test")) == (["n"], ["v"], ["t"])


def test_chip2020_is_cut_from_the_first_lines(publish):
    lines = [f"左肺{n}|||0    1    bod|||\n" for n in range(3100)]
    publish({"chip2020/val_data.txt": "".join(lines)})
    splits = prepare.chip2020(prepare.Assets(Path("downloads"), may_download=True))
    assert [(part.records[0].text, len(part.records)) for part in splits.values()] == [
        ("左肺0", 2000),
        ("左肺2000", 400),
        ("左肺2400", 600),
    ]
    assert splits["test"].records[-1].entities == ((0, 2, "bod"),)
    write("local/chip2020/part.txt", "".join(lines[:3000]))
    assert prepare.chip2020(prepare.Assets(Path("local"), may_download=False)) == splits


def test_ontonotes_split_and_labels(publish):
    assert "licensed by the LDC" in failure("ontonotes")
    names = [
        "chinese/chtb_0001",
        "chinese/chtb_1078",
        "chinese/chtb_1079",
        "chinese/cctv_0001",
        "english/chtb_0003",
    ]
    for name in names:
        language, document = name.split("/")
        line = f'<ENAMEX TYPE="GPE">杭州</ENAMEX> <ENAMEX TYPE="DATE">{document}</ENAMEX>'
        write(f"ldc/data/files/data/{language}/annotations/nw/{document}.name", f"<DOC>\n{line}\n</DOC>\n")
    run("ontonotes --source ldc")
    assert texts("train") == ["杭州cctv_0001", "杭州chtb_1079"]
    assert (texts("dev"), texts("test")) == (["杭州chtb_0001"], ["杭州chtb_1078"])
    assert read_corpus("out/train.spacy").label_counts == {"GPE": 2}


def test_ontonotes_as_columns(publish):
    for split in prepare.SPLITS:
        write(f"local/ontonotes/{split}.char.bmes", COLUMNS)
    run("ontonotes --source local")
    assert texts("test") == ["杭州"]


def test_wikipedia_leaves_out_what_uner_tests_on(publish):
    held_out = "青岚湖位于白云山的北面，湖边有三座小镇。"
    columns = "".join(f"{character} O\n" for character in held_out)
    paragraphs = [{"context": "据说" + held_out[:15]}, {"context": held_out[:14] + "\n都是山"}]
    cmrc = json.dumps({"data": [{"paragraphs": paragraphs}]})
    publish({f"uner/zh_gsdsimp-ud-{split}.iob2": columns for split in ("dev", "test")})
    publish({f"text/cmrc2018_{part}.json": cmrc for part in ("dev", "trial")})
    run("wikipedia")
    assert Path("out/raw.txt").read_text(encoding="utf-8") == f"{held_out[:14]} 都是山\n" * 2
    write("local/text/wikipedia.txt", "杭州\n")
    run("wikipedia --source local")
    assert Path("out/raw.txt").read_text(encoding="utf-8") == "杭州\n"


@pytest.mark.parametrize("source", ["", "my corpora"])
def test_the_projects_command_survives_windows_which_keeps_its_quotes(publish, source):
    files = {f"resume/{split}.char.bmes": COLUMNS for split in prepare.SPLITS}
    publish(files)
    for name, content in files.items():
        write(f"my corpora/{name}", content)
    (script,) = srsly.read_yaml(Path(__file__).parents[1] / "project.yml")["commands"][0]["script"]
    script = script.replace("corpus/${vars.dataset}", "out").replace("${vars.dataset}", "resume")
    arguments = shlex.split(script.replace("${vars.source}", source), posix=False)[2:]
    prepare.main([*arguments, "--downloads", "downloads"])
    assert texts("train") == ["杭州"]
    assert Path("downloads").exists() != bool(source)


def test_building_a_models_wheel_needs_no_undeclared_package():
    assert any(requirement.startswith("build") for requirement in requires("spacy-bigcnn"))
