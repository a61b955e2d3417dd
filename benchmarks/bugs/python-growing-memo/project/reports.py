import functools

import storage


class Report:
    def __init__(self, day):
        self.sales = storage.sales_of(day)

    @functools.cache  # noqa: B019
    def total(self):
        return sum(sale["cents"] for sale in self.sales)
