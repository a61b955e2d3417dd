module example.com/statement

go 1.22
