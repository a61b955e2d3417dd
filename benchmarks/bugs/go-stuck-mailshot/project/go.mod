module example.com/mailshot

go 1.22
