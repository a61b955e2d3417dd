from collections import Counter

from grading import grade_block

BLOCKS = {"riverside": 150, "hilltop": 300, "old-bramley": 9000}


def summarise(name, fruit):
    grades = Counter(item["grade"] for item in fruit)
    kilos = sum(item["grams"] for item in fruit) / 1000
    return f"{name}: {kilos:.1f} kg, " + ", ".join(f"{grade}={n}" for grade, n in sorted(grades.items()))


def main():
    for name, count in BLOCKS.items():
        print(summarise(name, grade_block(name, count)), flush=True)


if __name__ == "__main__":
    main()
