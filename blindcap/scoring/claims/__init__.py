"""claims: which facts of a description are supported, contradicted or left out."""
