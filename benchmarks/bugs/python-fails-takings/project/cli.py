import argparse

from sales import for_till, read_sales
from summary import summarise


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--till", type=int)
    sales = for_till(read_sales(), parser.parse_args().till)
    for label, cents in summarise(sales).items():
        print(f"{label:10}{cents / 100:8.2f}")


if __name__ == "__main__":
    main()
