def find(word):
    return [{"title": f"{word} {number}", "blurb": f"{number} " * 40} for number in range(50)]
