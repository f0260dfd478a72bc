"""Declared arguments: their types, their choices, and how a client's strings become values."""
