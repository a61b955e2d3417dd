module irrigation

go 1.23
