from omoide.cli.main import main

main()
