"""Plain English about a curve: from words to tagged tokens, and from those to clauses."""
