"""Copies the scripts at the top of the repository into the wheel, under blindcap/_bundled.

They stay where Hugging Face users look for them, and `blindcap` stays the only installed name.
"""

import shutil
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py

MODULES = ("coco_bleu", "pos_bounds", "cider_d", "rouge_l", "meteor", "accord")
BUNDLED = ["train_seq2seq.py", "datasets_scripts/*.*"] + [
    f"analysis/{name}/*.*" for name in MODULES
]


class BuildWithScripts(build_py):
    def run(self) -> None:
        super().run()
        for source in (path for pattern in BUNDLED for path in Path().glob(pattern)):
            target = Path(self.build_lib, "blindcap", "_bundled", source)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, target)


setup(cmdclass={"build_py": BuildWithScripts})
