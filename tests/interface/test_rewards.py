"""Rewards for self-critical training and for TRL."""

import pickle

import datasets
import pytest
import transformers
from pycocoevalcap.cider.cider import Cider

import blindcap

REFERENCES = {1: ["a dog runs on grass", "a dog"], 2: ["two cats sleep"], 3: ["a red bus on grass"]}


def test_the_end_token_counts_as_in_self_critical_pytorch():
    captions = {1: "a dog runs with a", 2: "cats sleep", 3: "a bus on grass"}
    gts = {image: [f"{text} 0" for text in group] for image, group in REFERENCES.items()}
    _, expected = Cider().compute_score(gts, {i: [f"{text} 0"] for i, text in captions.items()})
    plain, ended = (blindcap.Scorer(REFERENCES, end_token=end) for end in (False, True))
    assert ended.rewards(list(captions), list(captions.values())) == pytest.approx(expected)
    assert ended.score(captions) == plain.score(captions)


def test_rewards_are_those_of_the_cleaned_caption():
    scorer = blindcap.Scorer(REFERENCES)
    wrapped, plain = scorer.rewards([1, 1], ["<think>hm</think>Caption: **a dog**", "a dog"])
    assert wrapped == plain > 0


@pytest.mark.parametrize(
    ("opened", "closed"),
    [
        ("<|channel>thought\n", "<channel|>"),
        ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
        ("analysis", "assistantfinal"),
        ("<seed:think>", "</seed:think>"),
        ("Okay, the user wants a caption. ", "</think>"),
    ],
)
def test_reasoning_of_any_family_earns_nothing(opened, closed):
    scorer = blindcap.Scorer(REFERENCES)
    musing = f"{opened}A dog runs on grass"
    rewards = scorer.reward_function()([f"{musing}{closed}a dog", musing], image_id=[1, 1])
    assert rewards == [*scorer.rewards([1], ["a dog"]), 0]


def test_reasoning_that_trl_has_parsed_out_leaves_the_answer():
    scorer = blindcap.Scorer(REFERENCES)
    answered = {"role": "assistant", "reasoning_content": "Hm.", "content": "a dog"}
    cut_off = {"role": "assistant", "content": "a dog"}
    reward = scorer.reward_function(starts_in_reasoning=True)
    assert reward([[answered], [cut_off]], image_id=[1, 1]) == [*scorer.rewards([1], ["a dog"]), 0]


def test_an_unscored_caption_has_no_reward(caplog):
    """CIDEr-D has no value where there is no other image."""
    reward = blindcap.Scorer({1: ["a dog"]}, "cider_d").reward_function()
    for _ in range(2):
        assert reward(["a dog", "a cat"], image_id=[1, 1]) == [None, None]
    assert caplog.text.count("gets no reward") == 1


def test_the_reward_function_scores_the_answer_alone():
    scorer = blindcap.Scorer(REFERENCES)
    reward = pickle.loads(pickle.dumps(scorer.reward_function("picture")))
    completions = [
        "a dog",
        "<think>two cats?</think> <answer>a dog</answer> done",
        "cats?</think>a dog",
        [{"role": "assistant", "content": "<answer>a dog"}],
        [{"role": "assistant", "content": [{"type": "text", "text": "a dog"}]}],
        "<think>a dog",
    ]
    (expected,) = scorer.rewards([1], ["a dog"])
    assert reward(prompts=None, completions=completions, picture=[1] * 6) == [expected] * 5 + [0]
    with pytest.raises(blindcap.BlindcapError, match="no column 'picture'"):
        reward(completions=["a dog"], image_id=[1])


@pytest.mark.slow
def test_a_step_of_trls_grpo(model):
    from trl import GRPOConfig, GRPOTrainer

    tokenizer = transformers.AutoTokenizer.from_pretrained(model)
    tokenizer.chat_template = "{% for message in messages %}{{ message.content }} {% endfor %}"
    sizes = {
        "hidden_size": 16,
        "intermediate_size": 16,
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
    }
    transformers.set_seed(0)
    transformers.LlamaForCausalLM(
        transformers.LlamaConfig(vocab_size=len(tokenizer), **sizes)
    ).save_pretrained("policy")
    rows = [
        {"prompt": [{"role": "user", "content": "describe"}], "image_id": n} for n in REFERENCES
    ]
    trainer = GRPOTrainer(
        "policy",
        reward_funcs=blindcap.Scorer(REFERENCES, "accord").reward_function(),
        args=GRPOConfig(
            "out",
            max_steps=1,
            per_device_train_batch_size=4,
            num_generations=4,
            max_completion_length=8,
            logging_steps=1,
            use_cpu=True,
            bf16=False,
            save_strategy="no",
            report_to="none",
        ),
        train_dataset=datasets.Dataset.from_list(rows),
        processing_class=tokenizer,
    )
    trainer.train()
    log = trainer.state.log_history[0]
    assert 0 < log["rewards/accord/mean"] < 1 and log["grad_norm"] > 0


@pytest.mark.parametrize(
    ("prompt", "is_open"),
    [
        ("User: Caption this.\nAssistant: <think>\n", True),
        ("<|im_start|>assistant\n<think>Let me look.", True),
        ([{"role": "assistant", "content": "<thinking>"}], True),
        ("Reason in <think> </think> tags.\nAssistant:", False),
        ("Start with <think> and reason.\nAssistant:", False),
        ("assistant\n<think>\n\n</think>\n\n", False),
        ([{"role": "user", "content": "Start with <think>"}], False),
    ],
)
def test_reasoning_that_the_prompt_opened_and_the_limit_cut_off_earns_nothing(prompt, is_open):
    scorer = blindcap.Scorer(REFERENCES)
    (answered,) = scorer.rewards([1], ["a dog"])
    rewards = scorer.reward_function()([prompt] * 2, ["a dog", "hm</think>a dog"], image_id=[1, 1])
    assert rewards == [0 if is_open else answered, answered] and answered > 0


def test_reasoning_that_a_chat_template_opens_is_named_and_the_advice_works(caplog):
    scorer = blindcap.Scorer(REFERENCES)
    call = {"prompts": [[{"role": "user", "content": "Caption."}]] * 2, "image_id": [1, 1]}
    reward = scorer.reward_function()
    for _ in range(2):
        reward(completions=["a dog", "hm</think>a dog"], **call)
    assert caplog.text.count("starts_in_reasoning=True") == 1
    told = scorer.reward_function(starts_in_reasoning=True)
    cut_off, finished = told(completions=["a dog", "hm</think>a dog"], **call)
    assert cut_off == 0 < finished


def test_parts_without_text_and_ms_swifts_order_of_arguments():
    scorer = blindcap.Scorer(REFERENCES)
    parts = [{"type": "image", "text": None}, {"type": "text", "text": "a dog"}]
    completions = ["a dog", [{"role": "assistant", "content": parts}]]
    expected = scorer.rewards([1, 1], ["a dog"] * 2).tolist()
    assert scorer.reward_function()(completions, image_id=[1, 1], solution=None) == expected


def test_references_from_a_column_of_the_batch(caplog):
    completions = ["<answer>a dog runs</answer>", "a dog", "two cats"]
    column = [REFERENCES[1], REFERENCES[1], REFERENCES[2][0]]
    expected = blindcap.Scorer(REFERENCES, "rouge_l").reward_function()(
        completions, image_id=[1, 1, 2]
    )
    reward = blindcap.Scorer(metrics="rouge_l").reward_function(reference_column="solution")
    assert pickle.loads(pickle.dumps(reward))(completions=completions, solution=column) == expected

    # CIDEr-D has the weights of the whole dataset if the scorer knows it, and else says so.
    whole = blindcap.Scorer(REFERENCES)
    expected = whole.reward_function()(completions, image_id=[1, 1, 2])
    assert whole.reward_function(reference_column="r")(completions, r=column) == expected
    assert not caplog.text
    alone = blindcap.Scorer(metrics="cider_d").reward_function(reference_column="r")
    assert alone(completions, r=column) == alone(completions, r=column) != expected
    assert caplog.text.count("depends on its batch") == 1


def test_a_columns_references_are_known_whatever_their_spaces_and_order(caplog):
    typed = {image: [f" {text} \n" for text in texts] for image, texts in REFERENCES.items()}
    scorer = blindcap.Scorer(typed)
    expected = scorer.rewards([1, 1], ["a dog runs", "a dog"])
    column = [typed[1], REFERENCES[1][::-1]]
    assert list(scorer.rewards_against(column, ["a dog runs", "a dog"])) == list(expected)
    assert not caplog.text


def test_a_collated_or_joined_column_is_refused_or_split():
    scorer = blindcap.Scorer(metrics="rouge_l")
    collated = list(zip(["a dog", "a puppy"], ["a cat", "a kitten"], strict=True))
    with pytest.raises(blindcap.BlindcapError, match="default collation"):
        scorer.rewards_against(collated, ["a dog", "a cat"])
    rewards = scorer.rewards_against(["a dog&&a puppy", "a cat&&a kitten"], ["a dog", "a kitten"])
    assert rewards.tolist() == [1, 1]
