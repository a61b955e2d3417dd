module weather

go 1.23
