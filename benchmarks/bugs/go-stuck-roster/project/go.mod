module roster

go 1.23
