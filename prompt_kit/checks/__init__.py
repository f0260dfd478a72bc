"""Lint, the completion audit, snapshots, and what each client receives."""
