import json
import os
import signal
import sqlite3
import subprocess
import sys
import zipfile
from contextlib import closing
from pathlib import Path

import pytest
from helpers import python, serving_folder, write

import blindcap
from blindcap.support.cache import TextCache
from blindcap.text.tagging import spacy_tags
from blindcap.text.tagging.pipeline import find_pipeline
from blindcap.text.tagging.tagger import Tagger

META = '{"lang": "en", "name": "core_web_sm", "version": "%s", "description": "%s"}'
FIND = """
import sys
from blindcap.support.console import run_command
from blindcap.text.tagging.pipeline import find_pipeline
def show():
    print((find_pipeline("en_core_web_sm").folder / "meta.json").read_text())
sys.exit(run_command(show))
"""
CAPTIONS = ["a dog sleeps on a couch", "", "two red cars"]
TAGS = ["DT NN VBZ IN DT NN", "", "CD JJ NNS"]


@pytest.fixture
def location(spacy_tagger, monkeypatch, tmp_path):
    """spaCy's tagger, with an empty cache."""
    monkeypatch.setenv("BLINDCAP_CACHE", str(tmp_path / "cache"))
    return spacy_tagger


def test_each_distinct_caption_is_tagged_once_and_kept(location, monkeypatch):
    asked, real = [], spacy_tags.tag_in_parallel
    monkeypatch.setattr(spacy_tags, "tag_in_parallel", lambda p, c: asked.extend(c) or real(p, c))
    for _ in range(2):
        assert Tagger(location).tag(CAPTIONS * 2, CAPTIONS * 2) == TAGS * 2
    assert asked == [CAPTIONS[0], CAPTIONS[2]]


def test_a_damaged_or_unusable_cache_changes_nothing(location, caplog, monkeypatch):
    write(TextCache("tags", 1, find_pipeline(location).key).path, "not a database, " * 100)
    assert Tagger(location).tag(CAPTIONS, CAPTIONS) == TAGS and "damaged" in caplog.text
    monkeypatch.setenv("BLINDCAP_CACHE", write("a-file", "x"))
    assert Tagger(location).tag(CAPTIONS, CAPTIONS) == TAGS and "going on without" in caplog.text


def test_killed_and_concurrent_writers_leave_only_whole_entries(location):
    script = """
import sys
from blindcap.support.cache import TextCache
for batch in range(300):
    TextCache("tags", 1, "k").put({f"{sys.argv[1]} {batch} {n}": f"A B T{n}" for n in range(300)})
    print(flush=True)
"""
    writers = [
        subprocess.Popen([sys.executable, "-c", script, n], stdout=subprocess.PIPE) for n in "xyz"
    ]
    for writer in writers:
        with writer:
            for _ in range(3):
                writer.stdout.readline()
            writer.send_signal(signal.SIGKILL)
    with closing(sqlite3.connect(TextCache("tags", 1, "k").path)) as database:
        assert database.execute("PRAGMA integrity_check").fetchone() == ("ok",)
        rows = database.execute("SELECT text, answer FROM entries").fetchall()
    assert len(rows) >= 2700 and len(rows) % 300 == 0
    assert all(tags == f"A B T{caption.split()[2]}" for caption, tags in rows)


def test_batches_and_processes_give_plain_spacys_tags(location, sample, monkeypatch):
    import spacy

    groups = blindcap.read_captions(sample.train).values()
    texts = sorted({" ".join(blindcap.tokenize(text)) for group in groups for text in group})
    nlp = spacy.load(location)
    docs = nlp.pipe(spacy.tokens.Doc(nlp.vocab, words=text.split()) for text in texts)
    monkeypatch.setattr(spacy_tags, "_CHUNK_CHARACTERS", 2000)
    assert Tagger(location).tag(texts, texts) == [" ".join(w.tag_ for w in doc) for doc in docs]


def test_any_pipeline_serves_and_a_changed_one_meets_no_old_tags():
    import spacy

    nlp = spacy.blank("en")
    nlp.to_disk("own")
    with pytest.raises(blindcap.BlindcapError, match="assigns no part-of-speech tags"):
        Tagger("own").tag(["a"], ["a"])
    ruler = nlp.add_pipe("attribute_ruler")
    for tag in ("NN", "VB"):
        ruler.clear()
        ruler.add([[{}]], {"TAG": tag})
        nlp.to_disk("own")
        assert Tagger("own").tag(["a b"], ["a b"]) == [f"{tag} {tag}"]


@pytest.fixture
def fresh_machine(spacy_tagger, tmp_path):
    """No tagger, no micromamba, and stand-ins on loopback that have nothing yet."""
    if not os.path.isdir(spacy_tagger):
        pytest.skip("en_core_web_sm is installed, so nothing would be fetched")
    with serving_folder(tmp_path / "releases") as releases:
        settings = {"BLINDCAP_CACHE": str(tmp_path / "cache"), "PATH": str(tmp_path / "bin")}
        yield settings | {"BLINDCAP_SPACY_RELEASES": releases}


def test_a_pipeline_is_installed_or_fetched_once(fresh_machine, tmp_path):
    environment = fresh_machine
    error = python("-c", FIND, status=2, **environment).stderr
    assert "python -m spacy download en_core_web_sm" in error and "Traceback" not in error

    def found(cache):
        meta = python("-c", FIND, **environment | {"BLINDCAP_CACHE": cache}).stdout
        return json.loads(meta)["description"]

    wheel = write("releases/en_core_web_sm-3.8.0/en_core_web_sm-3.8.0-py3-none-any.whl", "")
    with zipfile.ZipFile(wheel, "w") as archive:
        archive.writestr("en_core_web_sm/en_core_web_sm-3.8.0/config.cfg", "")
        archive.writestr(
            "en_core_web_sm/en_core_web_sm-3.8.0/meta.json", META % ("3.8.0", "release")
        )
    assert found("one") == "release"
    config = Path(write("one/taggers/en_core_web_sm-3.8.0/config.cfg", "damaged"))
    assert found("one") == "release" and not config.read_text(), "it is fetched again"
    os.remove(wheel)
    assert found("one") == "release", "what was fetched is kept"

    fake = f"""#!{sys.executable}
import pathlib, sys
folder = pathlib.Path(sys.argv[sys.argv.index("-p") + 1], "en_core_web_sm", "data")
folder.mkdir(parents=True)
(folder / "config.cfg").touch()
(folder / "meta.json").write_text({META % ("3.8.0", "conda")!r})
"""
    Path(write("bin/micromamba", fake)).chmod(0o755)
    assert found("three") == "conda"

    for name, content in (
        ("__init__.py", ""),
        ("d/config.cfg", ""),
        ("d/meta.json", META % ("3.8.0", "installed")),
    ):
        write(f"site/en_core_web_sm/{name}", content)
    environment["PYTHONPATH"] = os.pathsep.join([str(tmp_path / "site"), *sys.path])
    assert found("three") == "installed"


def test_the_shipped_tagger_keeps_verbs_out_of_the_nouns():
    assert blindcap.tag(["A duck swimming.", ""]) == [
        [("a", "DT"), ("duck", "NN"), ("swimming", "VBG")],
        [],
    ]
    assert Tagger(None).tag(CAPTIONS, CAPTIONS) == TAGS
    with pytest.raises(blindcap.BlindcapError, match="list"):
        blindcap.tag("a duck")


def test_a_captions_tags_do_not_depend_on_its_neighbours(sample, monkeypatch):
    captions = [text for group in blindcap.read_captions(sample.train).values() for text in group]
    together = blindcap.tag(captions[:200])
    monkeypatch.setenv("BLINDCAP_CACHE", "empty-cache")
    assert [blindcap.tag([text])[0] for text in captions[:200:10]] == together[::10]
