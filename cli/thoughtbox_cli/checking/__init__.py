"""Finding conflicts between files: `transcript` reads passages, `claims` parses them, `comparison` judges."""
