"""The one debugger, which speaks the Debug Adapter Protocol to every language."""
