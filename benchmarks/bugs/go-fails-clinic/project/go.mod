module clinic

go 1.23
