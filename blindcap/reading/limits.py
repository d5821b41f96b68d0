"""How much input blindcap takes. docs/formats.md compares these with real corpora."""

MAX_FILE_BYTES = 1 << 30
MAX_CAPTION_CHARACTERS = 50_000
MAX_ID_CHARACTERS = 1_000
MAX_SHEET_COLUMNS = 1_000
