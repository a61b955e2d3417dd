module transcoder

go 1.23
