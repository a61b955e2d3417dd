"""What the operator allows: the terms of members' sessions, quotas, expiry and rates."""
