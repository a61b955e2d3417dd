from layout import render


def page(number):
    links = [{"to": f"/{number + step}", "text": f"Page {number + step}"} for step in range(5)]
    return render(title=f"Page {number}", links=links)
