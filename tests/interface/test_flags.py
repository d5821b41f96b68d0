"""No number given to a flag ends in a traceback."""

import subprocess
import sys

import pytest
from helpers import write
from hypothesis import given, settings
from hypothesis import strategies as st

from blindcap import BlindcapError
from blindcap.cli.main import main
from blindcap.translator.training.arguments import parse_arguments

NUMBERS = st.sampled_from(f"nan inf -inf -1 0 1 2 0.5 -0.5 1000 1e30 {2**64} {10**400} x".split())
OF_BLIND = "num-beams length-penalty noun-orders order-seeds resamples seed".split()
OF_TRAIN = """learning_rate threads seed gradient_accumulation_steps num_train_epochs max_steps
    per_device_train_batch_size hidden_size dropout warmup_steps length_penalty num_pairs
    generation_num_beams max_source_length vocab_size adam_beta2 weight_decay save_steps""".split()


@settings(max_examples=80)
@given(flag=st.sampled_from(OF_BLIND), number=NUMBERS)
def test_blind(model, flag, number):
    references = write("r", {"x": ["a dog runs"], "y": ["a cat"]})
    files = ["--references", references, "--predictions", write("p", {"x": "a dog", "y": "a bus"})]
    assert main(["blind", *files, "--model", str(model), f"--{flag}={number}"]) in (0, 2)


@settings(max_examples=150)
@given(flag=st.sampled_from(OF_TRAIN), number=NUMBERS)
def test_training_refuses_what_is_no_finite_number_in_range(flag, number, monkeypatch):
    monkeypatch.setattr("torch.set_num_threads", lambda threads: None)
    is_absurd = number in ("nan", "inf", "-inf", "1e30", "x") or len(number) > 10
    is_absurd |= number.startswith("-") and flag not in ("max_steps", "length_penalty")
    try:
        parse_arguments([f"--{flag}={number}"])
    except BlindcapError as error:
        assert flag in str(error)
    else:
        assert not is_absurd


@pytest.mark.parametrize(
    "command",
    [
        "translate dog --num-beams 1000",
        "translate dog --length-penalty 1000",
        "translate dog --length-penalty nan",
        "train --gradient_accumulation_steps 0",
    ],
)
def test_the_error_names_the_flag(command, refused):
    assert command.split()[-2] in refused(*command.split())


@pytest.mark.parametrize(("redirection", "status"), [(">&-", 2), ("| true", 0)])
def test_a_closed_standard_output(redirection, status, sample):
    command = f"{sys.executable} -m blindcap score --references {sample.references}"
    command += f" --predictions {sample.predictions} {redirection}"
    done = subprocess.run(command, shell=True, capture_output=True, text=True)
    assert done.returncode == status and "Traceback" not in done.stderr
