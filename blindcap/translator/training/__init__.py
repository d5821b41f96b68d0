"""The steps that train_seq2seq.py puts together."""
