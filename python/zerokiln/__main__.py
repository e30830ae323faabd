"""`python -m zerokiln`"""

from ._commands import main

if __name__ == "__main__":
    main()
