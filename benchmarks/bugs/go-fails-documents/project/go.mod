module documents

go 1.23
