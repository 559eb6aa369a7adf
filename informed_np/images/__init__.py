"""Users' images: `classify`, and the few-shot classifiers."""
