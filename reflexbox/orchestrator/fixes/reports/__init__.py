"""Reads an error report, in whatever form a person has it. A report is untrusted, and all of this is pure."""
