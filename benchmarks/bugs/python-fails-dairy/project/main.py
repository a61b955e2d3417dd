from parlour import load
from payments import statement

SAMPLE = "cow,litres,fat,status\nBella,30,4.0,ok\nDaisy,20,4.5,ok\n"

if __name__ == "__main__":
    print(statement(load(SAMPLE)))
