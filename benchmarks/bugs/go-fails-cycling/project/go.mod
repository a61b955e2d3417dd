module cycling

go 1.23
