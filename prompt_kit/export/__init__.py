"""From the record of a notebook to one file that serves its collection."""
