"""Computing the rows of a sweep, here or on workers."""
