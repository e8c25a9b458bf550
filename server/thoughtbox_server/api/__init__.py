"""From a request to its reply: authorisation, rate limits, idempotency, and routing to a rule, query or handler."""
