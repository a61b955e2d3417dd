import threading


class OutOfStock(Exception):
    pass


class Dispensary:
    def __init__(self, bank, stock):
        self._bank = bank
        self._stock = dict(stock)
        self._lock = threading.Lock()

    def levels(self):
        with self._lock:
            return dict(self._stock)

    def _deduct(self, drug, units):
        with self._lock:
            if self._stock.get(drug, 0) < units:
                raise OutOfStock(drug)
            self._stock[drug] -= units
            return self._stock[drug]

    def fill(self, drug, units):
        with self._bank.session() as cabinet:
            left = self._deduct(drug, units)
            return {"label": cabinet.pick(drug, units), "left": left}
