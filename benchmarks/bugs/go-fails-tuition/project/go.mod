module tuition

go 1.23
