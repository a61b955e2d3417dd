import sys
import threading


class Order:
    def __init__(self, customer, prices):
        self.customer = customer
        self.prices = prices


def total(prices):
    amount = 0  # @first
    for price in prices:
        amount += price  # @add
    return amount  # @return


def checkout(customer):
    password = "hunter2"
    order = Order(customer, [10, 20, 30])
    # @comment
    due = total(order.prices)  # @call
    print("total", due)  # @print
    return len(password)


def work(job):
    doubled = job * 2
    print("worked", doubled)  # @work


def spin():
    turns = 0
    print("spinning")
    while True:
        turns += 1


def explode(fuse):
    raise ValueError("boom")  # @explode


print("ready")  # @ready
for line in sys.stdin:
    match line.strip():
        case "order":
            checkout("Ada")
        case "thread":
            threading.Thread(target=work, args=(7,)).start()
        case "spin":
            spin()
        case "crash":
            explode(3)
        case "quit":
            sys.exit(7)
