"""From the record of a notebook to a server for its collection."""
