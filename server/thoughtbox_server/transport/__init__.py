"""Thin adapters from the network to the dispatcher."""
