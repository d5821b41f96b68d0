"""From a model's folder or a server to captions, scores and files."""

import json
import shutil
from http.server import BaseHTTPRequestHandler
from pathlib import Path

import datasets
import pytest
import tiny_captioners as tiny
import torch
from helpers import load, python, serving, write
from pyarrow import parquet

import blindcap
from blindcap.models.local_captioner import LocalCaptioner

SET = ["--references", "refs.json", "--images", "pictures"]


@pytest.fixture(autouse=True)
def pictures(tmp_path, monkeypatch, _scratch_working_folder):
    monkeypatch.setenv("BLINDCAP_CACHE", str(tmp_path / "cache"))
    return tiny.write_set()


@pytest.fixture
def chat(tmp_path):
    return tiny.save(tmp_path / "chat", *tiny.build("chat"))


@pytest.fixture
def batches(monkeypatch):
    """The size of each batch that the model has answered. `fault` may raise before one."""

    class Sizes(list):
        fault = None

    sizes, real = Sizes(), LocalCaptioner._captions

    def counting(self, pictures):
        if sizes.fault:
            sizes.fault(len(pictures))
        sizes.append(len(pictures))
        return real(self, pictures)

    monkeypatch.setattr(LocalCaptioner, "_captions", counting)
    return sizes


def texts(model, **keywords):
    return [r["caption"] for r in blindcap.caption(model, "pictures", max_new_tokens=8, **keywords)]


@pytest.mark.parametrize(
    ("kind", "prompt"), [*((kind, None) for kind in tiny.KINDS), ("blip", "a dog")]
)
def test_captions_equal_those_of_a_plain_loop(kind, prompt, pictures):
    model, parts = tiny.build(kind)
    tokenizer = getattr(parts[0], "tokenizer", parts[-1])
    expected, endings = [], []
    for picture in pictures:
        text = (
            "user : <image> Describe this image in detail. [SEP] bot :"
            if kind == "chat"
            else prompt
        )
        inputs = parts[0](images=picture, return_tensors="pt", **{"text": text} if text else {})
        start = inputs["input_ids"].shape[1] - (kind == "blip") if text else 1
        answer = model.generate(**inputs, max_new_tokens=8)[0, start:]
        expected.append(tokenizer.decode(answer, skip_special_tokens=True))
        endings.append("stop" if answer[-1] in (0, 2) else "length")
    folder = tiny.save("model", model, parts)
    records = blindcap.caption(folder, "pictures", prompt=prompt, max_new_tokens=8, batch_size=4)
    assert [record["caption"] for record in records] == expected and len(set(expected)) > 1
    assert [record["finish_reason"] for record in records] == endings


@pytest.mark.parametrize("kind", ["blip", "git", "encoder_decoder"])
def test_the_default_limit_stays_within_a_models_positions(kind):
    folder = tiny.save("model", *tiny.build(kind))
    endless = {"suppress_tokens": [0, 1, 2, 3, 4]}
    (record,) = blindcap.caption(folder, "pictures", generation_args=endless, sample=1)
    assert record["finish_reason"] == "length"


def test_a_file_of_captions_scores_as_the_captioner_does(chat, cli, tmp_path):
    flags = [*SET, "--max-new-tokens", 5, "--generation-args", '{"min_new_tokens": 5}']
    cli("caption", "--captioner", chat, "--output", "chat.json", *flags)
    direct = cli("score", "--captioner", chat, "--json", *flags).out
    entry = json.loads(direct)["systems"]["chat"]
    assert entry == blindcap.score("refs.json", "chat.json")["systems"]["chat"]
    assert entry["broken"]["cut_off"] + entry["broken"]["no_words"] == 6
    assert entry["captioner"]["prompt"] == "Write a one-sentence caption for this image."
    assert str(tmp_path) not in direct + Path("chat.json").read_text()


@pytest.mark.parametrize("name", ["out.json", "out.jsonl"])
def test_only_its_own_unchanged_file_is_replaced(chat, name):
    assert texts(chat, output=name) == texts(chat, output=name)
    assert len(blindcap.read_captions(name)) == 6
    write(name, Path(name).read_text().replace('"caption": "', '"caption": "mine ', 1))
    with pytest.raises(blindcap.BlindcapError, match="was changed since"):
        texts(chat, output=name)


def test_a_killed_run_goes_on_and_a_changed_checkpoint_is_asked_anew(chat, batches):
    def kill(size):
        if len(batches) == 2:
            raise KeyboardInterrupt

    batches.fault = kill
    with pytest.raises(KeyboardInterrupt):
        texts(chat, batch_size=2)
    batches.fault = None
    before = texts(chat)
    write(f"{chat}/README.md", "A card changes no caption.")
    assert texts(chat) == before and batches == [2, 2, 2]
    tiny.save(chat, *tiny.build("chat", seed=1))
    assert texts(chat) != before and batches == [2, 2, 2, 6]


def test_out_of_memory_halves_the_batch(chat, batches):
    def too_large(size):
        if size > most:
            raise torch.OutOfMemoryError

    batches.fault, most = too_large, 0
    with pytest.raises(blindcap.BlindcapError, match="on a single picture"):
        texts(chat)
    most = 4
    assert len(texts(chat)) == 6 and batches == [3, 3]


def test_an_unreadable_picture_is_left_out_for_all_systems(chat):
    write("pictures/3.png", "no picture")
    other = {"other": {f"{n}.png": f"a dog number {n}" for n in range(1, 7)}}
    results = blindcap.score("refs.json", other, captioner=chat, images="pictures")
    assert [entry["images"] for entry in results["systems"].values()] == [5, 5]
    assert (
        "pictures: 1 picture cannot be read, left out for all systems: 3.png."
        in results["warnings"]
    )


def test_a_dataset_without_ids_needs_nothing_else(chat, pictures):
    references = [text for (text,) in load("refs.json").values()]
    dataset = datasets.Dataset.from_dict({"image": pictures, "caption": references})
    write("refs.txt", "\n".join(references))
    keywords = {"prompt": "a", "max_new_tokens": 8}
    blindcap.score(dataset, captioner=chat, per_image="scores.parquet", **keywords)
    blindcap.caption(chat, dataset, "rows.json", **keywords)
    table = parquet.read_table("scores.parquet").to_pydict()
    assert table["row"] == list(range(6))
    by_id = blindcap.score(
        "refs.json", captioner=chat, images="pictures", per_image=True, **keywords
    )
    expected = [one["rouge_l"] for one in by_id["systems"]["chat"]["per_image"].values()]
    assert table["rouge_l"] == expected
    from_file = blindcap.score(dataset, "rows.json")["systems"]["rows"]
    assert from_file["rouge_l"] == by_id["systems"]["chat"]["rouge_l"]


def test_parquet_has_the_ids_as_the_references_spell_them():
    references = {"COCO_val2014_000000000042.jpg": ["a dog runs"], "b.jpg": ["two cats sleep"]}
    for _ in range(2):
        blindcap.score(references, {42: "a dog runs", "b": "birds"}, per_image="x.parquet")
    table = parquet.read_table("x.parquet").to_pydict()
    assert dict(zip(table["image_id"], table["rouge_l"], strict=True)) == dict(
        zip(references, [1, 0], strict=True)
    )
    assert "bleu_4" in table
    parquet.write_table(parquet.read_table("x.parquet").slice(1), "x.parquet")
    with pytest.raises(blindcap.BlindcapError, match="was changed since"):
        blindcap.score(references, {42: "a dog"}, per_image="x.parquet")


def test_a_sample_is_seeded_and_alike_for_all_systems():
    references = {n: [f"a dog number {n}"] for n in range(60)}
    systems = {"a": dict.fromkeys(range(50), "a dog"), "b": dict.fromkeys(range(9, 60), "a cat")}

    def drawn(**keywords):
        results = blindcap.score(references, systems, per_image=True, **keywords)
        first, second = (set(entry["per_image"]) for entry in results["systems"].values())
        assert first == second and f"|sample:{len(first)}|" in results["signature"]
        return first

    assert drawn(sample=5) < drawn(sample=20) != drawn(sample=20, seed=1)


def test_without_references_no_column_is_empty(chat, cli):
    printed = cli("score", "--captioner", chat, "--images", "pictures").out
    assert "Repeats %" in printed and "clip_score" in printed and "n/a" not in printed


def test_what_cannot_work_is_refused(chat, refused):
    assert "--images" in refused("score", "--captioner", chat, "--references", "refs.json")
    assert "is no model" in refused("score", "--captioner", "pictures", *SET)
    assert "JSON object" in refused("score", "--captioner", chat, *SET, "--processor-args", "[]")
    assert "--generation-args" in refused(
        "score", "--captioner", chat, *SET, "--generation-args", '{"beems": 2}'
    )
    own = {"model_type": "mine", "auto_map": {"AutoConfig": "mine.Config"}}
    write("own/config.json", own)
    write("own/mine.py", "open('ran', 'w')")
    assert "--trust-remote-code" in refused("score", "--captioner", "own", *SET)
    assert not Path("ran").exists()


def test_an_adapter_is_merged_into_its_model(chat):
    import peft

    model, parts = tiny.build("chat")
    model.name_or_path = chat
    config = peft.LoraConfig(target_modules=["v_proj"], init_lora_weights=False, lora_alpha=200)
    adapted = peft.get_peft_model(model, config)
    adapted.save_pretrained("adapter")
    merged = tiny.save("merged", adapted.merge_and_unload(), parts)
    assert texts("adapter") == texts(merged) != texts(chat)


def test_a_server_captions_without_torch():
    asked, state = [], {"word": "dog"}

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            asked.append(request)
            picture = request["messages"][0]["content"][0]["image_url"]["url"]
            text = f"<think>Hm.</think>a {state['word']} of {sum(picture.encode())} bytes"
            choice = {"message": {"content": text}, "finish_reason": "length"}
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"model": "/srv/vlm", "choices": [choice]}).encode())

        def log_message(self, *arguments):
            pass

    light = "import sys; sys.modules['torch'] = None; import blindcap.__main__"
    with serving(Handler) as url:
        flags = ["--captioner", "/srv/vlm", "--captioner-url", url, "--json", *SET]
        printed = python("-c", light, "score", *flags).stdout
        entry = json.loads(printed)["systems"]["vlm"]
        assert (entry["length"], entry["broken"]["cut_off"], len(asked)) == (5, 6, 6)
        assert "/srv" not in printed and asked[0]["temperature"] == 0
        keywords = {"captioner_url": url, "references": "refs.json"}
        blindcap.caption("/srv/vlm", "pictures", **keywords)
        assert len(asked) == 7
        state["word"] = "cat"  # Other weights under the same name.
        records = blindcap.caption("/srv/vlm", "pictures", **keywords)
        assert all("a cat" in record["caption"] for record in records)


NOTING = """
import os
from blindcap.models.local_captioner import LocalCaptioner

def note(kind, items):
    with open(f"{kind}-{os.environ['RANK']}.txt", "a") as file:
        file.write("".join(f"{item}\\n" for item in items))

def size(predictions, image_ids):
    note("scored", image_ids)
    return [float(len(text)) for text in predictions]

size.is_costly, size.version = True, 1
real = LocalCaptioner.write
LocalCaptioner.write = lambda s, p, images, keep: (note("wrote", images), real(s, p, images, keep))
"""


LAUNCHED = """
import json, os, sys
import transformers
from blindcap.cli.main import main
from blindcap.models import sharding
from blindcap.trainer import CaptionCallback

assert main(sys.argv[1:]) == 0
sharding._joined.cache_clear()  # The trainer's processes have joined before the callback runs.
model = transformers.AutoModelForImageTextToText.from_pretrained("chat")
processor, logged = transformers.AutoProcessor.from_pretrained("chat"), {}
callback = CaptionCallback("refs.json", processor, images="pictures", max_new_tokens=8)
callback.on_evaluate(None, None, None, model=model, metrics=logged)
with open(f"logged-{os.environ['RANK']}.json", "w") as file:
    json.dump(logged, file)
"""


@pytest.mark.slow
def test_two_processes_share_the_work_and_one_writes(chat):
    write("noting.py", NOTING)
    launch = ["-m", "torch.distributed.run", "--standalone", "--nproc-per-node", 2]
    flags = ["--captioner", chat, "--images", "pictures", "--max-new-tokens", 8, "--json"]
    done = python(*launch, write("run.py", LAUNCHED), "score", *flags, "--metrics", "noting:size")
    for kind, times in (("wrote", 2), ("scored", 1)):  # The command wrote, and the callback.
        shares = [Path(f"{kind}-{rank}.txt").read_text().split() for rank in (0, 1)]
        expected = [f"{n}.png" for n in range(1, 7) for _ in range(times)]
        assert sorted(shares[0] + shares[1]) == expected and all(shares)
    alone = blindcap.score("refs.json", captioner=chat, images="pictures", max_new_tokens=8)
    assert load("logged-0.json") == load("logged-1.json")
    assert load("logged-1.json")["eval_rouge_l"] == alone["systems"]["chat"]["rouge_l"]
    together = texts(chat)
    shutil.rmtree("cache")
    assert texts(chat) == together
    size = json.loads(done.stdout)["systems"]["chat"]["size"]
    assert size == pytest.approx(sum(map(len, together)) / 6)
