from catalogue import GARMENTS
from orders import draft, price

if __name__ == "__main__":
    for name in GARMENTS:
        print(f"{name}: from {price(draft(name)):.2f}")
