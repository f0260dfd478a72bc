"""Turns the prompt files of other tools into a notebook."""
