"""What an author types into cells, and the record of what ran."""
