"""Tokens, tags and warnings in the world's scripts. The captions are model-written."""

import pytest
import spacy
from helpers import write

import blindcap
from blindcap.scoring.inputs import References
from blindcap.text.language import Language, is_visibly_not_english
from blindcap.text.tagging.alignment import tags_of_tokens, text_to_tag
from blindcap.text.tagging.categories import parse_categories

# For each language, whole words, and the punctuation that is typed after the first and the last.
WORDS = {
    "ml": ("കറുത്ത നായ പുല്ലില്\u200d ഓടുന്നു", ",", "."),
    "si": ("කළු බල්ලෙක් ක්\u200dරීඩා කරයි", ",", "."),
    "hi": ("बच्चे एक-दूसरे को देखते हैं", ",", "।"),
    "mr": ("मुलगा दर्\u200dयात पोहतो", ",", " |"),
    "bn": ("একটি কুকুর ঘাসে খেলছে", ",", "৷"),
    "kn": ("ಕಪ್ಪು ನಾಯಿ ಹುಲ್ಲಿನಲ್ಲಿ ಓಡುತ್ತಿದೆ", ",", "."),
    "or": ("ଗୋଟିଏ କୁକୁର ଖେଳୁଛି", ",", "।"),
    "ta": ("கருப்பு நாய் புல்லில் ஓடுகிறது", ",", "."),
    "te": ("నల్ల కుక్క పార్క్\u200cలో ఉంది", ",", "."),
    "gu": ("કાળો કૂતરો દોડે છે", ",", "."),
    "pa": ("ਇੱਕ ਕੁੱਤਾ ਦੌੜਦਾ ਹੈ", ",", "॥"),
    "ar": ("كَلْبٌ أسود يركض", "،", "؟"),
    "fa": ("بچه\u200cها بازی می\u200cکنند", "؛", ".\u200f"),
    "ur": ("ایک کتا دوڑ رہا ہے", "،", "۔"),
    "he": ("ג׳ירפה ליד ג'יפ של צה\"ל", ",", "."),
    "am": ("ጥቁር ውሻ ይሮጣል", "፣", "።"),
    "hy": ("սև շունը վազում է", "՝", "։"),
    "uk": ("хлопчик б'є м'яч", ",", "…"),
    "yo": ("ọmọ\u0300 ń ṣeré", ",", "."),
    "sw": ("ng'ombe wanakula nyasi", ",", "."),
    "ca": ("un col·legi gran", ",", "."),
    "de": ("ein schild mit halt", " „", "“."),
    "es": ("un perro corre", " ¡", "!"),
    "km": ("ឆ្កែ ខ្មៅ កំពុង រត់", "\u200b", "។"),
    "my": ("ခွေး တစ်ကောင် ပြေးနေသည်", "၊", "။"),
    "ff": ("𞤪𞤢𞤱𞤢𞥄𞤲𞤣𞤵 𞤣𞤮𞤺𞤭𞥅", ",", "."),
}
CHINESE = ["一只黑狗在草地上奔跑", "两个孩子在沙滩上玩耍", "一个男人在桥上骑自行车"]
ENGLISH = ["a dog on the grass with a ball", "two kids and a kite", "the top of a bridge"]
JAPANESE = ["黒い犬が芝生の上を走っている", "二人の子供が浜辺で遊んでいる", "男性が橋を渡る"]
RUSSIAN = ["собака бежит по траве", "дети играют на пляже"]


@pytest.mark.parametrize("code", WORDS)
def test_words_stay_whole_and_punctuation_goes(code):
    words, comma, stop = WORDS[code]
    typed = words.replace(" ", f"{comma} ", 1) + stop
    assert Language.named(code, "spaces").tokens(typed) == words


def test_turkish_capitals_keep_their_dots():
    assert Language("tr").tokens("İki kız Irmak'ta.") == "iki kız ırmak'ta"


def test_the_signature_tells_whole_words_from_coco_captions_tokens():
    caption = WORDS["ml"][0]
    results = blindcap.score([[caption]], [caption], language="ml", metrics="bleu", resamples=0)
    assert "tokenizer:words-1|" in results["signature"]
    assert results["systems"]["predictions"]["length"] == 4
    assert parse_categories("colour=കറുത്ത")[0].words == {"കറുത്ത"}


def test_sentences_end_at_each_scripts_stop():
    assert Language("hi").sentences("कुत्ता है। वह सोता है।")[0] == "कुत्ता है।"
    assert Language("ur").sentences("کتا ہے۔ وہ سوتا ہے۔")[0] == "کتا ہے۔"


@pytest.mark.parametrize("vowel", ["\u0e33", "\u0e4d\u0e32"])
def test_thai_words_keep_the_vowel_am(vowel):
    pytest.importorskip("pythainlp")
    words = "สุนัข สี ดำ กำลัง ว่ายน้ำ"
    assert Language.named("th").tokens(words.replace(" ", "").replace("\u0e33", vowel)) == words


@pytest.mark.parametrize(
    ("code", "captions", "said"),
    [
        ("zh", ENGLISH, "100% of the captions are in another script (Latin)"),
        ("zh", JAPANESE, "(Japanese)"),
        ("ja", CHINESE, "(Chinese)"),
        ("de", ENGLISH, "look like English"),
        ("en", ENGLISH + RUSSIAN, "40% of the captions are in another script (Cyrillic)"),
        ("en", ENGLISH + CHINESE[:2], "40%"),
        ("zh", CHINESE + ENGLISH[:2], "40%"),
        ("sr", RUSSIAN * 2 + ["pas trči"], "20%"),
        ("zh", [*CHINESE, "一个穿着Manchester United球衣的人"], None),
        ("ja", [*JAPANESE, "東京駅"], None),
        ("en", [*ENGLISH, "a café with a sign that says 出口"], None),
    ],
)
def test_text_in_another_language_is_warned_of(code, captions, said, caplog):
    Language.named(code).check("file", captions)
    assert said in caplog.text if said else not caplog.text


def test_spaced_out_characters_are_not_scored_as_words():
    with pytest.raises(blindcap.BlindcapError, match="--segmenter characters"):
        Language.named("zh").check("file", list(map(" ".join, CHINESE)))


@pytest.mark.parametrize(
    ("captions", "is_foreign"),
    [
        (["Ein Hund rennt im Park.", "Zwei Kinder spielen am Strand."], True),
        (["Un chien court dans le parc.", "Des enfants jouent sur la plage."], True),
        (["Parkta koşan bir köpek.", "Sahilde iki çocuk oynuyor."], True),
        (["Un perro corre en el parque.", "Dos niños juegan en la playa."], True),
        (["Seorang pria sedang berlari.", "Anjing dengan bola."], True),
        (RUSSIAN, True),
        (CHINESE[:1], True),
        (ENGLISH + RUSSIAN[:1], False),
        (["dog frisbee grass", "cardiomegaly pleural effusion", "café sign"], False),
        (["Birds chirp, wind blows", "Engine idling then revving"], False),
        (["A sign that says Café de la Paix on the wall of a house in Los Angeles."], False),
        (["", "..."], False),
    ],
)
def test_only_plain_signs_make_captions_foreign(captions, is_foreign):
    assert is_visibly_not_english(captions) == is_foreign


def test_adapt_says_that_accord_is_for_english(refused):
    flags = ["adapt", "--train", write("zh", dict(enumerate(CHINESE))), "--output-dir", "out"]
    assert "English alone" in refused(*flags)
    assert "English alone" in refused(*flags, "--language", "zh")


def test_a_french_tagger_gets_elisions_as_it_learned_them():
    pipeline = spacy.blank("fr")
    ruler = pipeline.add_pipe("attribute_ruler")
    known = "l':DET d':ADP un:DET homme:NOUN eau:NOUN s':PRON approche:VERB île:NOUN de:ADP"
    for word, tag in (entry.split(":") for entry in known.split()):
        ruler.add([[{"LOWER": word}]], {"POS": tag})
    pipeline.to_disk("french")
    (tagged,) = blindcap.tag(["L’homme (s'approche) de l'eau."], tagger="french", language="fr")
    assert [tag for _, tag in tagged] == "NN SYM PRP VB SYM IN NN".split()


@pytest.mark.parametrize("segmenter", ["spacy", "characters"])
def test_a_japanese_tagger_cuts_the_text_itself(segmenter):
    """Without a model, the tags are those that Sudachi gives while it cuts."""
    spacy.blank("ja").to_disk("japanese")
    (tagged,) = blindcap.tag(
        ["子供が、走る。"], tagger="japanese", language="ja", segmenter=segmenter
    )
    by_character = [tag for token, tag in tagged for _ in token]
    assert by_character == "NN NN IN VB VB".split()


def test_a_chinese_count_is_a_numeral():
    chinese = Language.named("zh")
    assert text_to_tag("两只狗在跑。", chinese) == "两 只 狗 在 跑 。"
    answer = "两/CD 只/RB 狗/NN 在/RB 跑/VB 。/SYM"
    assert tags_of_tokens("两只 狗 在 跑", answer, chinese) == "CD NN RB VB"


def test_a_metric_gets_the_tags_of_the_language():
    """spaCy has no tagger for Malayalam, and the English one must not stand in."""
    references = References.of(["1"], [[WORDS["ml"][0]]], language=Language("ml"))
    with pytest.raises(blindcap.BlindcapError, match="no tagger for the language ml"):
        list(references.predicted(["നായ"]).texts.tags)
