"""The places where a sandbox can live."""
