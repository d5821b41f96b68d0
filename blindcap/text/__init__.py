"""From captions as typed to the tokens that coco-caption scores."""
