"""The peer: what a researcher runs today. It imports nothing of blindcap's.

python pycoco.py score REFERENCES PREDICTIONS                BLEU, CIDEr-D and ROUGE-L
python pycoco.py coco REFERENCES PREDICTIONS                 and METEOR
python pycoco.py bounds REFERENCES PREDICTIONS TAGGER TAGS   TAGS: the categories' tags as JSON
"""

from __future__ import annotations

import json
import sys
from pathlib import Path
from typing import Any

from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.meteor.meteor import Meteor
from pycocoevalcap.rouge.rouge import Rouge
from pycocoevalcap.tokenizer.ptbtokenizer import PTBTokenizer

Captions = dict[str, list[str]]


def scores(references: Captions, predictions: Captions) -> dict[str, Any]:
    return {
        "bleu": Bleu(4).compute_score(references, predictions, verbose=0)[0],
        "cider_d": Cider().compute_score(references, predictions)[0],
        "rouge_l": Rouge().compute_score(references, predictions)[0],
    }


def bounds(references: Captions, predictions: Captions, tagger: str, categories: Any) -> Any:
    import spacy

    nlp = spacy.load(tagger, exclude=["parser", "ner", "lemmatizer"])
    texts = [
        text for side in (references, predictions) for group in side.values() for text in group
    ]
    docs = nlp.pipe(spacy.tokens.Doc(nlp.vocab, words=text.split()) for text in texts)
    tagged = {t: [(w.text, w.tag_) for w in doc] for t, doc in zip(texts, docs, strict=True)}

    def masked(side: Captions, tags: list[str]) -> Captions:
        return {
            image: [" ".join("MASK" if tag in tags else w for w, tag in tagged[t]) for t in group]
            for image, group in side.items()
        }

    results = {}
    for name, tags in categories.items():
        hidden = masked(predictions, tags)
        truths = {"lower": references, "upper": masked(references, tags)}
        results[name] = {
            s: Bleu(4).compute_score(t, hidden, verbose=0)[0] for s, t in truths.items()
        }
    return results


def main(work: str, references_file: str, predictions_file: str, *tagging: str) -> None:
    truth = json.loads(Path(references_file).read_text())
    rows = {str(row["image_id"]): [row] for row in json.loads(Path(predictions_file).read_text())}
    references = PTBTokenizer().tokenize({i: [{"caption": c} for c in truth[i]] for i in rows})
    predictions = PTBTokenizer().tokenize(rows)
    if work == "bounds":
        results = bounds(references, predictions, tagging[0], json.loads(tagging[1]))
    else:
        results = scores(references, predictions)
    if work == "coco":
        results["meteor"] = Meteor().compute_score(references, predictions)[0]
    print(json.dumps(results))


if __name__ == "__main__":
    main(*sys.argv[1:])
