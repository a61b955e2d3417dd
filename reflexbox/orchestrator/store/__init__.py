"""SQL, the truth about users, sessions and runs."""
