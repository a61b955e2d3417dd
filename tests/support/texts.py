MARKUP = "<img src=x onerror=alert(1)><b class=planted>\"'&amp;"
"""A page that takes this for markup runs a script, makes a request and grows an element."""
