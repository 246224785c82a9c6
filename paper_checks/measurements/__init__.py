"""Evidence that several claims share."""
