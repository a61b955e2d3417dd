"""What changed in a workspace: marks, checkpoints, diffs, forks, proofs, and the way back to the user."""
