"""The API's models, shared by the server and its clients."""
