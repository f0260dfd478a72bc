"""Compares an export, started in a fresh process, with the kernel that it came from."""
