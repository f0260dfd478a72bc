"""The parts of a result: turns, embedded resources and files."""
