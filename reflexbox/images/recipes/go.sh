install_language
go version
