module sawmill

go 1.22
