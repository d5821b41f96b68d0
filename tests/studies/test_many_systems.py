"""Files as they lie, runs, subsets, ranks, cleaning, and warnings that are said once."""

import json
import statistics
from pathlib import Path

import numpy as np
import pytest
from helpers import write
from pycocoevalcap.cider.cider import Cider

import blindcap
from blindcap.scoring.contract import mean_rows
from blindcap.scoring.estimate import Estimator
from blindcap.scoring.paired import over_runs, paired_tests
from blindcap.scoring.rouge import RougeL
from blindcap.scoring.statistics import Statistics

IMAGES = range(40)
REFERENCES = {n: [f"a dog{n} runs in the park{n}"] for n in IMAGES}


def right_on(count, wrong="a thing sits at some place"):
    """BLEU-1 is 1 on so many images, and 1/6 on the others."""
    return {n: REFERENCES[n][0] if n < count else wrong.replace("thing", f"x{n}") for n in IMAGES}


def bleu_1(count):
    return (count + (40 - count) / 6) / 40


def scored(cli, *flags):
    printed = cli("score", "--references", write("r.json", REFERENCES), "--json", *flags).out
    return json.loads(printed)


def test_files_of_one_name_are_named_by_the_part_of_their_path_that_differs(cli):
    paths = [write(f"runs/{name}/out/preds.json", right_on(9)) for name in ("a/1", "a/2", "b/1")]
    results = scored(cli, "--predictions", *paths, write("runs/other.json", right_on(9)))
    assert list(results["systems"]) == ["a/1", "a/2", "b/1", "other"]


def test_runs_give_their_mean_and_deviation_from_files_a_pattern_or_a_table(cli):
    counts = (10, 14, 18)
    files = [write(f"s{count}.json", right_on(count)) for count in counts]
    rows = [f"{n},ours,{c},{text}" for c in counts for n, text in right_on(c).items()]
    table = write("long.csv", "\n".join(["id,model,seed,caption", *rows]))
    entries = [
        scored(cli, "--predictions", *given)["systems"]["ours"]
        for given in ([f"ours={file}" for file in files], ["ours=s*.json"], [table])
    ]
    for given in (files, list(map(right_on, counts))):
        entries.append(blindcap.score(REFERENCES, {"ours": given})["systems"]["ours"])
    expected = list(map(bleu_1, counts))
    for entry in entries:
        assert [run["bleu"][0] for run in entry["runs"]] == pytest.approx(expected)
        assert entry["bleu"][0] == pytest.approx(statistics.mean(expected))
        assert entry["standard_deviation"]["bleu"][0] == pytest.approx(statistics.stdev(expected))


def test_a_lucky_seed_is_no_lead_and_the_report_says_that_the_runs_are_too_few():
    systems = {"ours": [right_on(36), right_on(16), right_on(20)], "theirs": right_on(18)}
    (lucky,) = blindcap.score(REFERENCES, systems | {"ours": right_on(36)})["comparisons"]
    results = blindcap.report(REFERENCES, systems, "out", metrics="bleu", model="none")
    assert (
        lucky["p_values"]["bleu"][3] < 0.01 < 0.3 < results["comparisons"][0]["p_values"]["bleu"][3]
    )
    assert "runs are too few to tell" in Path("out/index.html").read_text()
    lower = results["systems"]["ours"]["bounds"]["noun"]["lower"]
    assert lower["bleu"][0] - lower["distance"]["bleu"][0] == pytest.approx(bleu_1(36))


def test_runs_that_are_copies_or_cover_other_images_are_named(cli):
    fewer = dict(list(right_on(12).items())[:30])
    files = {"one.json": right_on(10), "copy.json": right_on(10), "fewer.json": fewer}
    results = scored(cli, "--predictions", *(f"ours={write(*file)}" for file in files.items()))
    warnings = " ".join(results["warnings"])
    assert "copy.json is a copy of one.json" in warnings and "fewer.json has 30" in warnings
    entry = results["systems"]["ours"]
    assert (entry["images"], len(entry["runs"])) == (30, 2)


@pytest.mark.parametrize("runs", [(2, 2), (3, 3), (5, 5), (3, 1)])
@pytest.mark.parametrize("luck", [0, 0.3])
def test_equally_good_systems_are_told_apart_one_time_in_twenty_at_most(runs, luck):
    generator = np.random.default_rng(0)
    metric = RougeL()
    trials = 250
    alarms = covered = 0
    for seed in range(trials):
        difficulty = generator.normal(size=60)

        def system(count, difficulty=difficulty):
            own = difficulty + generator.normal(size=60)
            scores = (
                own + generator.normal(generator.normal(0, luck), 0.5, 60) for _ in range(count)
            )
            return [Statistics({metric: mean_rows(values)}) for values in scores]

        estimator = Estimator(200, seed)
        first, second = map(system, runs)
        (test,) = paired_tests(
            estimator, estimator, {"a": first, "b": second}, [("a", "b")]
        ).values()
        alarms += test.p_values.values["rouge_l"] < 0.05
        low, high = over_runs(estimator, first).scores.intervals["rouge_l"]
        covered += low < 0 < high
    # One in twenty is 12.5 in 250, with a standard deviation of 3.4.
    assert alarms <= 20 and covered >= trials - 23


def test_a_real_lead_is_found_with_three_runs():
    systems = {"ours": list(map(right_on, (33, 34, 35))), "theirs": list(map(right_on, (8, 9, 11)))}
    results = blindcap.score(REFERENCES, systems)
    assert [entry["rank"] for entry in results["systems"].values()] == [[1, 1], [2, 2]]


LABELS = {n: "near" if n < 20 else "far" for n in range(38)}


def test_subsets_from_a_column_a_file_or_a_dict(cli):
    coco = {
        "images": [{"id": n, "Domain": LABELS.get(n)} for n in IMAGES],
        "annotations": [{"image_id": n, "caption": REFERENCES[n][0]} for n in IMAGES],
    }
    records = [row | {"domain": LABELS.get(row["image_id"])} for row in coco["annotations"]]
    table = "Labels\nkind;image_id\n" + "\n".join(f"{label};{n}.jpg" for n, label in LABELS.items())
    systems = {"good": right_on(20), "bad": right_on(0)}
    _, cider = Cider().compute_score(REFERENCES, {n: [text] for n, text in right_on(20).items()})
    for references, by in (
        (write("coco.json", coco), "domain"),
        (records, "domain"),
        (REFERENCES, write("labels.json", LABELS)),
        (REFERENCES, write("labels.csv", table)),
        (REFERENCES, LABELS),
    ):
        results = blindcap.score(references, systems, by=by, resamples=100)
        entry = results["systems"]["good"]
        groups = {label: (g["images"], g["bleu"][0]) for label, g in entry["groups"].items()}
        assert groups == {"far": (18, pytest.approx(1 / 6)), "near": (20, pytest.approx(1))}
        assert entry["groups"]["near"]["cider_d"] == pytest.approx(cider[:20].mean())
        tests = results["comparisons"][0]["groups"]
        assert (
            tests["near"]["adjusted_p_values"]["bleu"][0]
            < 0.05
            < tests["far"]["p_values"]["bleu"][0]
        )
        assert entry["images_without_label"] == 2
    flags = ["--references", "coco.json", "--predictions", write("p.json", right_on(20))]
    printed = " ".join(cli("score", *flags, "--by", "domain").out.split())
    assert "document frequencies of all the scored images" in printed
    with pytest.raises(blindcap.BlindcapError, match="no file, and no column"):
        blindcap.score(REFERENCES, systems, by="domain")


@pytest.mark.parametrize("baseline", [None, "last"])
def test_ranks_are_ranges_and_length_is_taken_out_of_a_second_ranking(baseline):
    padded = {n: f"{text} and so on and so on" for n, text in right_on(39).items()}
    systems = {"top": right_on(39), "twin": right_on(38), "padded": padded, "last": right_on(0)}
    entries = blindcap.score(REFERENCES, systems, baseline=baseline)["systems"].values()
    assert [entry["rank"] for entry in entries] == [[1, 2], [1, 2], [3, 3], [4, 4]]
    assert [e["at_common_length"]["rank"] for e in entries] == [[1, 3], [1, 3], [1, 3], [4, 4]]


def test_so_many_systems_can_still_be_told_apart_and_fit_one_screen(cli):
    files = [write(f"s{n}.json", right_on(n) | {39: "" if n < 3 else "x"}) for n in range(11)]
    flags = ["--references", write("r.json", REFERENCES), "--metrics", "bleu", "--predictions"]
    flags += [*files, write("best.json", right_on(40, wrong=""))]
    printed = cli("score", *flags)
    assert "1. best" in printed.out and len(printed.out.splitlines()) < 50
    assert "warning: s0, s1 and s2: broken predictions are scored as they are: 1 e" in printed.err
    assert printed.err.index("equal one of their references") < printed.err.index("1 empty")


@pytest.mark.parametrize(
    ("form", "rule"),
    [
        ("USER: <image>\nWhat is it? ASSISTANT: {}", "echoed_prompt"),
        ("system\nYou are helpful.\nuser\nDescribe it.\nassistant\n{}", "echoed_prompt"),
        ("Describe the image in detail. {}", "echoed_prompt"),
        ("a photography of {}", "echoed_prompt"),
        ("<think>a cat?</think>\n<answer>{}</answer>", "reasoning"),
        ("<s> {}<|im_end|> and more", "chat_tokens"),
        ("### **{}**", "markdown"),
        ('```json\n{{"caption": "{}"}}\n```', "markdown"),
    ],
)
def test_cleaning_gives_the_plain_score(form, rule):
    wrapped = {n: form.format(text) for n, text in right_on(18).items()}
    results = blindcap.score(REFERENCES, wrapped, resamples=0)
    entry = results["systems"]["predictions"]
    assert entry["bleu"][0] == pytest.approx(bleu_1(18)) and entry["cleaned"][rule] == 40
    assert "clean:2" in results["signature"] and not results["warnings"]


def test_clean_leaves_real_plain_captions_as_they_are(data):
    for path in (data / "long/llava-1.5_greedy.jsonl.gz", data / "systems/blip2.json"):
        results = blindcap.score(
            None, path, metrics=lambda predictions: [0] * len(predictions), clean=True
        )
        (entry,) = results["systems"].values()
        assert "cleaned" not in entry


def test_whole_sentences_and_text_as_it_was_tokenized():
    captions = {0: 'A dog runs. It says "hi." Then it', 1: "A cat sits. It sleeps!", 2: "a bus"}
    results = blindcap.score(REFERENCES, captions, whole_sentences=True)
    assert results["systems"]["predictions"]["length"] == (6 + 5 + 2) / 3
    assert "whole_sentences" in results["signature"]
    results = blindcap.score({1: ["A dog 's ball ."]}, {1: "a dog 's ball ."}, segmenter="none")
    assert results["systems"]["predictions"]["bleu"][0] == pytest.approx(4 / 5)
    assert "tokenizer:none" in results["signature"]


def test_long_descriptions_get_advice_first_and_no_unfit_score_ranks_them(cli):
    long = {n: f"{text}. " * 8 for n, text in right_on(10).items()}
    flags = ["--references", write("r.json", REFERENCES), "--predictions", write("p.json", long)]
    first_lines = " ".join(cli("score", *flags).out.split())
    assert "made for short ones" in first_lines and "--metrics claims" in first_lines
    write("mine.py", "def letters(predictions): return list(map(len, predictions))")
    printed = cli(
        "score", *flags, write("q.json", right_on(9)), "--metrics", "bleu", "mine:letters"
    )
    assert "ranked by letters" in printed.out


def test_names_in_a_column_of_runs_are_not_averaged_in_silence():
    references = {1: ["a dog runs"], 2: ["a cat sleeps"]}
    rows = "blip,1,a dog runs\nblip,2,a cat\nm2,1,a dog\nm2,2,a bird\n"
    path = write("long.csv", "run,image_id,caption\n" + rows)
    for keywords in ({}, {"system_column": "run"}):
        assert list(blindcap.score(references, path, **keywords)["systems"]) == ["blip", "m2"]

    rows = "1,1,a dog runs\n1.0,2,a cat\n2,1,a dog\n2.0,2,a bird\n"
    labels = write("labels.csv", ",image_id,kind\n0,1,dogs\n1,2,cats\n")
    results = blindcap.score(
        references, write("s.csv", "seed,image_id,caption\n" + rows), by=labels
    )
    assert len(results["systems"]["s"]["runs"]) == 2
    assert set(results["systems"]["s"]["groups"]) == {"dogs", "cats"}


def test_a_label_that_was_typed_in_several_ways_is_one():
    labels = dict(enumerate(["Café", "cafe\u0301", "CAFÉ.", "street"]))
    references = {image: ["a dog runs"] for image in labels}
    results = blindcap.score(references, {"s": dict.fromkeys(labels, "a dog")}, by=labels)
    groups = results["systems"]["s"]["groups"]
    assert {label: group["images"] for label, group in groups.items()} == {"Café": 3, "street": 1}


@pytest.mark.parametrize("mark", [",", ";", "--", "…", ":", "\u200b"])
def test_words_that_only_a_mark_parts_win_no_lead_at_equal_length(mark):
    whole = {n: f"a dog{n} runs in the park{n}" for n in IMAGES}
    glued = {n: text.replace("runs ", f"runs{mark}") for n, text in whole.items()}
    short = {n: " ".join(text.split()[:4]) for n, text in whole.items()}
    results = blindcap.score(REFERENCES, {"glued": glued, "short": short}, metrics="rouge_l")
    assert results["systems"]["glued"]["rouge_l"] == pytest.approx(1)
    assert results["comparisons"][0]["at_equal_length"]["difference"]["rouge_l"] == 0


def test_the_order_of_two_systems_with_runs_does_not_change_their_test():
    ours, theirs = (list(map(right_on, counts)) for counts in ((20, 24, 27), (12, 17, 19)))
    one, other = (
        blindcap.score(REFERENCES, dict(systems), metrics="rouge_l")["comparisons"][0]
        for systems in ([("a", ours), ("b", theirs)], [("b", theirs), ("a", ours)])
    )
    assert 0.005 < one["p_values"]["rouge_l"] == other["p_values"]["rouge_l"]
    low, high = other["difference"]["intervals"]["rouge_l"]
    assert one["difference"]["intervals"]["rouge_l"] == pytest.approx([-high, -low])


def test_two_very_different_runs_give_no_negative_score():
    results = blindcap.score(REFERENCES, {"ours": [right_on(2), right_on(38)]}, metrics="rouge_l")
    assert results["systems"]["ours"]["intervals"]["rouge_l"][0] == 0


def test_a_long_tables_runs_are_in_the_order_of_their_seeds_and_named_by_them(cli):
    rows = [f"{n},ours,{c},{text}" for c in (10, 9, 30) for n, text in right_on(c).items()]
    table = write("long.csv", "\n".join(["id,model,seed,caption", *rows]))
    entry = scored(cli, "--predictions", table)["systems"]["ours"]
    assert [run["bleu"][0] for run in entry["runs"]] == pytest.approx(
        list(map(bleu_1, (9, 10, 30)))
    )
    assert entry["run_sources"] == [f"long.csv (ours {seed})" for seed in (9, 10, 30)]
    assert (
        "long.csv (ours 30)" in cli("score", "--references", "r.json", "--predictions", table).out
    )


def test_ranks_allow_for_all_pairs_also_with_a_baseline():
    """Eight images differ, so p is about 2 / 2**8: clear among 5 pairs, and not among 15."""
    counts = {"base": 20, "worse": 12, "same": 20, "same2": 20, "same3": 20, "same4": 20}
    systems = {name: right_on(count) for name, count in counts.items()}
    results = blindcap.score(
        REFERENCES, systems, metrics="rouge_l", baseline="base", resamples=20_000
    )
    assert results["comparisons"][0]["adjusted_p_values"]["rouge_l"] < 0.05
    assert all(entry["rank"] == [1, 6] for entry in results["systems"].values())


def test_a_table_for_pasting_says_where_the_subsets_are(cli):
    labels = write("labels.json", {n: "ab"[n % 2] for n in IMAGES})
    flags = ["--predictions", write("p.json", right_on(9)), "--by", labels, "--format", "csv"]
    assert (
        "The subsets are in"
        in cli("score", "--references", write("r.json", REFERENCES), *flags).err
    )


def test_a_sentence_before_an_end_token_is_whole():
    captions = {n: f"A dog{n} runs. It is in the park{n}.</s>" for n in IMAGES}
    kept, plain = (
        blindcap.score(REFERENCES, captions, whole_sentences=whole)["systems"]["predictions"]
        for whole in (True, False)
    )
    assert kept["length"] == plain["length"]
