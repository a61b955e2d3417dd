module example.com/standings

go 1.22
