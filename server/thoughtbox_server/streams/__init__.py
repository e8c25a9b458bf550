"""Delivering durable events to sockets. A subscriber is only a position in the log, so a slow one costs no
memory.
"""
