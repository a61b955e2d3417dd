from pages import page

print(sum(len(page(number)) for number in range(400)), "characters")
