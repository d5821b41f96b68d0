"""The noun-permutation dataset: a caption's nouns in random order, and the caption.

    python datasets_scripts/noun_permutations.py --train captions.json --output-dir pairs

is the same as `blindcap dataset`. `datasets` no longer loads scripts by name, so this one builds,
and its Parquet export is what `load_dataset` opens.
"""

import sys

from blindcap.translator.pairs.builder import NounPermutations, NounPermutationsConfig
from blindcap.translator.pairs.builder import build_pairs as build
from blindcap.translator.pairs.sources import PairSettings

__all__ = ["NounPermutations", "NounPermutationsConfig", "PairSettings", "build"]

if __name__ == "__main__":
    from blindcap.cli.main import main

    sys.exit(main(["dataset", *sys.argv[1:]]))
