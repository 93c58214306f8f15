"""Bank and card statements: every transaction, signed, and checked against the balances."""
