from html import escape

from catalog import Backend, Translator

MENU = ["home", "gifts", "sale", "cart", "help"]


def render_menu(translator):
    links = [f'<a href="/{key}">{escape(translator.text(key))}</a>' for key in MENU]
    return "\n".join(links)


if __name__ == "__main__":
    print(render_menu(Translator(Backend(), "nl")))
