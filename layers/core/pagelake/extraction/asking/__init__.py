"""Extractors that need a model. They only put questions and read answers; `model/` makes the calls."""
