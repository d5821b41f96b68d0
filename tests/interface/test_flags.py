"""No number given to a flag ends in a traceback."""

import os
import re
import subprocess
import sys
from fractions import Fraction

import pytest
from helpers import write
from hypothesis import given, settings
from hypothesis import strategies as st

from blindcap import BlindcapError
from blindcap.cli.main import main
from blindcap.translator.training.arguments import parse_arguments

NUMBERS = st.sampled_from(f"nan inf -inf -1 0 1 2 0.5 -0.5 1000 1e30 {2**64} {10**400} x".split())
OF_TRAIN = """learning_rate threads seed gradient_accumulation_steps num_train_epochs max_steps
    per_device_train_batch_size hidden_size dropout warmup_steps length_penalty num_pairs
    generation_num_beams max_source_length vocab_size adam_beta2 weight_decay save_steps""".split()


# By flag: whether it takes only whole numbers, and the range that its help or its error gives.
RANGES = {
    "num-beams": (True, 1, 100),
    "length-penalty": (False, -10, 10),
    "noun-orders": (True, 1, 100),
    "order-seeds": (True, 1, 100),
    "resamples": (True, 40, 100_000),
    "seed": (True, 0, 2**64 - 1),
}


@settings(max_examples=80)
@given(flag=st.sampled_from(list(RANGES)), number=NUMBERS)
def test_blind_takes_the_numbers_in_range_and_no_others(model, flag, number):
    is_whole, lowest, highest = RANGES[flag]
    is_number = re.fullmatch(r"-?\d+" if is_whole else r"-?[\d.]+", number)
    is_taken = is_number and lowest <= Fraction(number) <= highest
    is_taken = is_taken or (flag, number) == ("resamples", "0")
    references = write("r", {"x": ["a dog runs"], "y": ["a cat"]})
    files = ["--references", references, "--predictions", write("p", {"x": "a dog", "y": "a bus"})]
    status = main(["blind", *files, "--model", str(model), f"--{flag}={number}"])
    assert status == (0 if is_taken else 2)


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


def scoring(sample):
    files = "--references", sample.references, "--predictions", sample.predictions
    return [sys.executable, "-m", "blindcap", "score", *map(str, files)]


def test_a_closed_standard_output_is_refused(sample):
    done = subprocess.run(scoring(sample), preexec_fn=lambda: os.close(1), stderr=subprocess.PIPE)
    assert done.returncode == 2 and done.stderr.startswith(b"error: Standard output is closed")


def test_a_reader_that_has_gone_ends_the_command_as_sigpipe_would(sample):
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run(scoring(sample), stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert done.returncode == 141 and b"Traceback" not in done.stderr
