"""Example problems whose risk and variance are known exactly."""
