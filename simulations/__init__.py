"""Random experiments turned into tables, and summarised with their uncertainty."""
