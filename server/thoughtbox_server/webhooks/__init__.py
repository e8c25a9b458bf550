"""`serve --webhook`: telling people, wherever they are, that a team needs them."""
