from reflexbox.cli.main import main

main()
