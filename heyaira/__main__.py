from heyaira.cli import main

main()
