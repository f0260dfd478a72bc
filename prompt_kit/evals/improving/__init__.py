"""Searches for a better template, and tests it on cases that the search never saw."""
