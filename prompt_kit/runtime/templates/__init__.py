"""The template language: Jinja, with tags for roles and content."""
