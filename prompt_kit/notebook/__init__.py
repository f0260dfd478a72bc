"""The kit inside IPython, and the running of a notebook file."""
