from dpsql.cli import main

main()
