"""One module for each result of the paper, and the report."""
