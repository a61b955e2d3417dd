module deliveries

go 1.23
