import sys

from django.conf import settings
from django.core.management import execute_from_command_line

settings.configure(ROOT_URLCONF="shop.views", SECRET_KEY="test")
execute_from_command_line(sys.argv)
