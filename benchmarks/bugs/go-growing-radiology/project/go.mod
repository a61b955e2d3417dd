module radiology

go 1.23
