"""claims: which statements of a description are supported, contradicted or left out."""
