"""The optional models, which judge claims after they are written, and what keeps them busy."""
