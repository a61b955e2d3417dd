import tempfile
from pathlib import Path

import django
from django.conf import settings
from django.core.management import call_command


def main():
    with tempfile.TemporaryDirectory() as folder:
        settings.configure(
            SECRET_KEY="local",
            ALLOWED_HOSTS=["127.0.0.1", "localhost"],
            ROOT_URLCONF="school.views",
            INSTALLED_APPS=["school"],
            DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": Path(folder) / "school.db"}},
        )
        django.setup()
        from school.seed import seed

        seed()
        call_command("runserver", "127.0.0.1:19203", use_reloader=False)


if __name__ == "__main__":
    main()
