"""Who may come in, and what they share. `auth` answers for each request; this changes the answers."""
