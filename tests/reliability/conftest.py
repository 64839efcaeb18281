from tests.training.conftest import loaded_template, url

__all__ = ["loaded_template", "url"]
