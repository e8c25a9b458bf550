"""The three stores, as ports, and their back ends."""
