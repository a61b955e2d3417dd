install_language
node --version
