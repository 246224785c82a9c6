"""What every claim shares: its form, how evidence is weighed, and the report."""
