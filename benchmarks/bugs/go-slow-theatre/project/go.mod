module theatre

go 1.23
