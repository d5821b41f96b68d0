import random

import numpy as np
import pytest
from helpers import load, python, statistics_of

import blindcap
from blindcap.scoring.estimate import Estimator
from blindcap.scoring.paired import paired_tests
from blindcap.scoring.registry import load_metrics
from blindcap.scoring.resampling import holm
from blindcap.scoring.statistics import Statistics


@pytest.fixture(scope="module")
def population():
    """Two equally good systems on 20,000 simulated images, some of them easy and some hard."""
    generator = random.Random(0)
    words = [f"w{number}" for number in range(60)]

    def noisy(truth, rate):
        return " ".join(generator.choice(words) if generator.random() < rate else w for w in truth)

    scenes = [
        (generator.choices(words, k=generator.randint(6, 12)), generator.random() / 2)
        for _ in range(20_000)
    ]
    references = [[noisy(truth, 0.2) for _ in range(3)] for truth, _ in scenes]
    metrics = load_metrics(["bleu", "rouge_l", "cider_d"])
    return [statistics_of(references, [noisy(*s) for s in scenes], metrics) for _ in range(2)]


def experiments(population, repeats=400, size=200):
    generator = np.random.default_rng(0)
    for seed in range(repeats):
        rows = generator.integers(20_000, size=size)
        drawn = [Statistics({m: table[rows] for m, table in s.rows.items()}) for s in population]
        yield Estimator(resamples=400, seed=seed), drawn


def test_intervals_cover_scores_gaps_and_ratios(population):
    def estimates(estimator, systems):
        first, second = map(estimator.estimate, systems)
        return first, first - second, first / second

    def in_order(scores):
        orders = [f"{key}_{n}" for key in ("precisions", "bleu") for n in (1, 2, 3, 4)]
        return [scores[name] for name in [*orders, "rouge_l", "cider_d"]]

    truth = np.array([in_order(e.values) for e in estimates(Estimator(0), population)])
    covered = []
    for estimator, drawn in experiments(population):
        ends = np.array([in_order(e.scores.intervals) for e in estimates(estimator, drawn)])
        covered.append((ends[..., 0] <= truth) & (truth <= ends[..., 1]))
    # 400 trials at 95% have a standard error of 1.1 points.
    rates = np.mean(covered, axis=0)
    assert rates.min() >= 0.91 and rates.max() <= 0.985, rates


def swap_test(estimator, first, second):
    (test,) = paired_tests(
        estimator, estimator, {"a": [first], "b": [second]}, [("a", "b")]
    ).values()
    return test.p_values.values


def test_equally_good_systems_are_called_different_one_time_in_twenty(population):
    p_values = [
        swap_test(estimator, *drawn)["bleu_4"] for estimator, drawn in experiments(population)
    ]
    assert 0.02 <= np.mean(np.array(p_values) < 0.05) <= 0.085


def test_identical_systems_are_never_different_and_a_better_one_is(sample):
    said = {row["image_id"]: row["caption"] for row in load(sample.predictions)}
    part = dict(list(said.items())[:60])
    cheat = {image: captions[0] for image, captions in load(sample.references).items()}
    same, better, _ = blindcap.score(sample.references, {"a": said, "b": part, "c": cheat})[
        "comparisons"
    ]
    assert (same["first"], same["second"], same["images"]) == ("a", "b", 60)
    assert set(np.hstack(list(same["p_values"].values()))) == {1.0}
    assert same["difference"]["intervals"]["bleu"][3] == [0, 0]
    assert better["p_values"]["bleu"][3] == 1 / 1001
    assert better["difference"]["intervals"]["bleu"][3][1] < 0


def test_results_depend_on_the_seed_and_not_on_the_order_of_a_file(sample):
    said = {row["image_id"]: row["caption"] for row in load(sample.predictions)}
    first = blindcap.score(sample.references, said)
    assert blindcap.score(sample.references, dict(reversed(said.items()))) == first
    other = blindcap.score(sample.references, said, seed=1)
    assert (
        other["systems"]["predictions"]["intervals"] != first["systems"]["predictions"]["intervals"]
    )
    assert other["signature"].endswith("|seed:1")


def test_a_bounds_distance_is_paired_with_the_score(sample):
    results = blindcap.bounds(sample.references, sample.predictions, categories=["noun", "z=zebu"])
    entry = results["systems"]["predictions"]
    # No caption has a zebu, so its bounds equal the score in every resample.
    assert entry["bounds"]["z"]["lower"]["distance"]["intervals"]["bleu"][3] == [0, 0]
    distance = entry["bounds"]["noun"]["upper"]["distance"]
    low, high = distance["intervals"]["bleu"][0]
    assert 0 < low < distance["bleu"][0] < high


def test_holm_by_hand():
    # Sorted, they are multiplied by 4, 3, 2 and 1, and none may fall below the one before.
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert holm([0.9, 0.6]) == [1, 1]


PEAK_MEMORY = """
import tracemalloc
tracemalloc.start()
{}
print(tracemalloc.get_traced_memory()[1])
"""


def test_resampling_works_in_blocks():
    # All the draws at once would take 100 MB as bytes, and 800 MB as floats.
    work = """
import numpy as np
from blindcap.scoring.resampling import resampled_sums, swapped_sums
rows = np.ones((50_000, 2))
assert np.allclose(resampled_sums(rows, 2000, 0), 50_000)
assert abs(next(swapped_sums(rows, 2000, 0)).mean() - 25_000) < 20
"""
    assert int(python("-c", PEAK_MEMORY.format(work)).stdout) < 30e6


def test_memory_grows_with_the_systems_and_not_with_their_pairs():
    work = """
import random, blindcap
generator = random.Random(0)
def caption():
    return " ".join(f"w{generator.randrange(500)}" for _ in range(10))
references = {image: [caption() for _ in range(5)] for image in range(200)}
systems = {f"s{n}": {i: caption() for i in range(200) if i != n} for n in range(%d)}
blindcap.score(references, systems, resamples=1320)  # Enough for 66 pairs, so both use as many.
"""
    few, many = (int(python("-c", PEAK_MEMORY.format(work % n)).stdout) for n in (3, 12))
    assert many < 1.5 * few, "66 pairs take little more than 3"
