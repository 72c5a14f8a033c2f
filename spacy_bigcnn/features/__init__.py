"""From text to arrays, and what that step learns from the corpus and from resources."""
