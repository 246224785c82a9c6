"""The data of the experiments: reading, checking and downloading them."""
