from ledger import load
from statements import statements

print(len(statements(load())), "statements")
