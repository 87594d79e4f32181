"""What the writer can choose, and how the program looks."""
