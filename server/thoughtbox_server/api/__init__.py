"""From a request to its reply: who is calling, about which log, may they, and what answers them."""
