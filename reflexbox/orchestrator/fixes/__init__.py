"""From an error report to a proven fix: reproduce it, race fixes, prove the smallest."""
