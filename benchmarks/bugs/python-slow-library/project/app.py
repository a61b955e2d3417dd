from wsgiref.simple_server import make_server

from django.conf import settings
from django.core.wsgi import get_wsgi_application

settings.configure(
    ALLOWED_HOSTS=["127.0.0.1", "localhost"],
    ROOT_URLCONF="catalog.views",
    INSTALLED_APPS=["catalog"],
    DEFAULT_AUTO_FIELD="django.db.models.AutoField",
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}},
)
application = get_wsgi_application()

if __name__ == "__main__":
    from catalog.seed import seed

    seed()
    make_server("127.0.0.1", 19103, application).serve_forever()
