"""A cache that is damaged or locked changes no result."""

import gzip
import os
import sqlite3
from contextlib import closing

import pytest
from helpers import write

from blindcap.scoring.meteor.paraphrases import load_paraphrases
from blindcap.support import cache as cache_module
from blindcap.support.cache import TextCache
from blindcap.translator.pairs.builder import build_pairs
from blindcap.translator.pairs.sources import PairSettings

ANSWERS = {"dog park": "a dog in a park", "cat sofa": "a cat on a sofa"}


@pytest.fixture(autouse=True)
def _own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("BLINDCAP_CACHE", str(tmp_path / "cache"))


def opened():
    return TextCache("translations", 1, "key")


def change_bytes(path, old, new):
    assert old in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(old, new))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b"a dog in", b"a hog in"),
        (b"a dog in", b"a \xff\xfeg in"),
        (b"dog park", b"hog park"),
        (b"answer TEXT", b"answex TEXT"),
        (b"WITHOUT", b"WITH\xffUT"),
    ],
)
def test_changed_bytes_are_not_trusted_and_the_cache_heals(old, new):
    opened().put(ANSWERS)
    change_bytes(opened().path, old, new)
    assert opened().get([*ANSWERS, "hog park"]).items() < ANSWERS.items()
    opened().put(ANSWERS)
    assert opened().get(ANSWERS) == ANSWERS


def test_a_stuck_lock_is_waited_for_once(monkeypatch, caplog):
    opened().put(ANSWERS)
    monkeypatch.setattr(cache_module, "_SECONDS_FOR_LOCK", 0.01)
    connect = sqlite3.connect
    waits = []

    def noting_the_wait(path, timeout):
        waits.append(timeout)
        return connect(path, timeout=timeout)

    with closing(connect(opened().path)) as holder:
        holder.execute("BEGIN EXCLUSIVE")
        monkeypatch.setattr(sqlite3, "connect", noting_the_wait)
        assert [opened().get(ANSWERS) for _ in range(3)] == [{}, {}, {}]
    assert waits == [0.01, 0, 0] and "going on without" in caplog.text
    assert opened().get(ANSWERS) == ANSWERS


def test_meteors_index_is_built_again_when_its_bytes_changed(tmp_path):
    table = tmp_path / "paraphrases.gz"
    table.write_bytes(gzip.compress(b"0.5\na dog\na hound\n0.5\na hound\na dog\n"))
    load_paraphrases(table)
    [path] = tmp_path.rglob("targets.npy")
    path.write_bytes(path.read_bytes()[:-8] + bytes(8))
    assert load_paraphrases(table).targets.tolist() == [1, 0]  # Each phrase leads to the other.


def test_pairs_are_built_again_when_their_bytes_changed(tmp_path):
    settings = PairSettings(train=[write("train.json", {1: ["a dog in a park"]})])
    rows = build_pairs(settings).splits["train"].to_list()
    [path] = tmp_path.rglob("*.arrow")
    change_bytes(path, b"dog", b"hog")
    assert build_pairs(settings).splits["train"].to_list() == rows


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such permissions.")
def test_only_the_owner_can_read_the_cache(tmp_path):
    opened().path.parent.chmod(0o755)  # As an earlier release left it.
    build_pairs(PairSettings(train=[write("train.json", {1: ["a dog in a park"]})]))
    opened().put(ANSWERS)
    assert {path.stat().st_mode & 0o777 for path in (tmp_path / "cache").iterdir()} == {0o700}
