"""Texts as arrays of code points, and what is done to them before any feature reads them."""
