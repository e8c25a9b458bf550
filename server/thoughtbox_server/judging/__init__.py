"""The optional models that judge claims after they are written, and the background loop that feeds them."""
