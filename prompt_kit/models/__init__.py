"""Sends a conversation to a model, through pydantic-ai. Only `provider.py` and what it imports need that library."""
