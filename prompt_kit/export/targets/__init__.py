"""Where an export is put, and what may be replaced there."""
