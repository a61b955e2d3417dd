from tests.worker.conftest import laptop, model, serve, shared_model

__all__ = ["laptop", "model", "serve", "shared_model"]
