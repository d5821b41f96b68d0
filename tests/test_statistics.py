import random

import numpy as np
import pytest
from blindcap.scoring.scorer import ImageScores, Scorer
from support import load

import blindcap
from blindcap.scoring.estimate import Estimator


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
    scorer = Scorer([[noisy(truth, 0.2) for _ in range(3)] for truth, _ in scenes])
    return [scorer.score([noisy(*scene) for scene in scenes]) for _ in range(2)]


def experiments(population, repeats=400, size=200):
    generator = np.random.default_rng(0)
    for seed in range(repeats):
        rows = generator.integers(20_000, size=size)
        drawn = [ImageScores(s.counts[rows], s.cider_d[rows], s.rouge_l[rows]) for s in population]
        yield Estimator(resamples=400, seed=seed), drawn


def test_intervals_cover_scores_gaps_and_ratios(population):
    def estimates(estimator, systems):
        first, second = map(estimator.all_scores, systems)
        return first, first - second, first / second

    truth = np.array([estimate.value for estimate in estimates(Estimator(resamples=0), population)])
    covered = []
    for estimator, drawn in experiments(population):
        reported = [e.as_json()["intervals"] for e in estimates(estimator, drawn)]
        ends = np.array(
            [[*r["precisions"], *r["bleu"], r["rouge_l"], r["cider_d"]] for r in reported]
        )
        covered.append((ends[..., 0] <= truth) & (truth <= ends[..., 1]))
    # 400 trials at 95% have a standard error of 1.1 points.
    rates = np.mean(covered, axis=0)
    assert rates.min() >= 0.91 and rates.max() <= 0.985, rates


def test_equally_good_systems_are_called_different_one_time_in_twenty(population):
    p_values = [
        estimator.p_values(*drawn)["bleu"][3] for estimator, drawn in experiments(population)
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
