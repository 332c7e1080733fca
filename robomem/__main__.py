from robomem.cli import main

main()
