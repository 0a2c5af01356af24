"""Outputs, written aside and then swapped in."""
