import os
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from blindcap.cli.main import main
from blindcap.support.files import cache_dir
from blindcap.text.tagging.pipeline import find_pipeline
from blindcap.translator.sample import write_sample

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=150,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

_USERS_CACHE = str(cache_dir())


def pytest_configure(config):
    """`datasets` and `evaluate` read these when they are imported, before any fixture runs."""
    folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
    config.add_cleanup(folder.cleanup)
    for name in ("HF_DATASETS_CACHE", "HF_MODULES_CACHE", "HF_METRICS_CACHE"):
        os.environ[name] = os.path.join(folder.name, name)


def pytest_collection_modifyitems(items):
    """Files with slow tests go first, so that no worker is left alone with one at the end."""
    slow = {item.path for item in items if item.get_closest_marker("slow")}
    items.sort(key=lambda item: item.path not in slow)


@pytest.fixture(scope="session", autouse=True)
def cache(tmp_path_factory):
    """Empty caches for the whole run."""
    folder = tmp_path_factory.mktemp("cache")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BLINDCAP_CACHE", str(folder))
        yield folder


@pytest.fixture(scope="session")
def users_cache():
    return _USERS_CACHE


@pytest.fixture(scope="session")
def spacy_tagger(cache):
    """Where en_core_web_sm is. It is fetched once for a machine, and only if a test asks."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BLINDCAP_CACHE", _USERS_CACHE)
        tagger = Path(find_pipeline("en_core_web_sm").location)
    if tagger.is_dir():
        shutil.copytree(tagger, cache / "taggers" / tagger.name, dirs_exist_ok=True)
    return str(tagger)


@pytest.fixture(autouse=True)
def _no_model_unless_asked_for(monkeypatch):
    """A report on long descriptions behaves as in the light install."""
    monkeypatch.setattr("blindcap.pipeline.long_descriptions.find_spec", lambda name: None)


@pytest.fixture(autouse=True)
def _scratch_working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def data():
    if not os.environ.get("BLINDCAP_DATA"):
        pytest.skip("BLINDCAP_DATA does not name a folder of real captions")
    return Path(os.environ["BLINDCAP_DATA"])


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    return write_sample(tmp_path_factory.mktemp("sample"))


@pytest.fixture(scope="session")
def tiny_flags(sample):
    """Train a small model on the sample, in full precision so that all machines agree."""
    return [
        *("--train_file", sample.train, "--validation_file", sample.validation),
        *("--hidden_size", 64, "--encoder_layers", 1, "--decoder_layers", 1),
        *("--per_device_train_batch_size", 24, "--bf16", "false", "--disable_tqdm", "true"),
    ]


@pytest.fixture(scope="session")
def model(tiny_flags, tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained") / "tiny"
    flags = [*tiny_flags, "--num_train_epochs", 9, "--learning_rate", 6e-3, "--output_dir", folder]
    flags += ["--save_total_limit", 1]
    assert main(["train", *map(str, flags)]) == 0
    return folder


@pytest.fixture
def cli(capsys):
    """Run a command that must succeed; its standard output and standard error."""

    def run(*arguments):
        capsys.readouterr()
        status = main(list(map(str, arguments)))
        captured = capsys.readouterr()
        assert status == 0, captured.err
        return captured

    return run


@pytest.fixture
def refused(capsys):
    """Run a command that must exit 2 with one error and no result; that error."""

    def run(*arguments):
        capsys.readouterr()
        status = main(list(map(str, arguments)))
        captured = capsys.readouterr()
        assert (status, captured.out, captured.err.count("error: ")) == (2, "", 1), captured
        return captured.err[captured.err.index("error: ") :]

    return run
