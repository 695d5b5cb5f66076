module squall.test/squalltest

go 1.21
