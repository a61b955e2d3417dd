from diary import Diary


def monday():
    diary = Diary()
    diary.book("Ana", "filling", "2027-03-01T09:00+00:00")
    diary.book("Ben", "crown", "2027-03-01T13:00+00:00")
    return diary


if __name__ == "__main__":
    for patient, start, end in monday().visits:
        print(f"{start:%H:%M}-{end:%H:%M} {patient}")
