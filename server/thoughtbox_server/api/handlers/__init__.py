"""Operations that do I/O around their rule or query, or that are not about one log."""
