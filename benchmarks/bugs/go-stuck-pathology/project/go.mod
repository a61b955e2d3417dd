module pathology

go 1.23
