"""Tables turned into pictures, in one style."""
