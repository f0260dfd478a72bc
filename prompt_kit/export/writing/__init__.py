"""The text of an exported file."""
