from importlib import import_module

from django.apps import AppConfig


class HeyAiraConfig(AppConfig):
    name = "heyaira"

    def ready(self) -> None:
        import_module("heyaira.celery")
