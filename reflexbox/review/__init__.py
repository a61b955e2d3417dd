"""The parts of a code review that need no server: pure functions over names and contents."""
