"""The chip widgets, which display the candidates, and their controller."""
