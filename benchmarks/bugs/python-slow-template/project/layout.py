import jinja2

LAYOUT = "<h1>{{ title | upper }}</h1>" + "{% for link in links %}<a href={{ link.to }}>{{ link.text }}{% endfor %}" * 4


def render(**values):
    template = jinja2.Environment(autoescape=True).from_string(LAYOUT)
    return template.render(values)
