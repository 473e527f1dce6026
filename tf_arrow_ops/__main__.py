"""`python -m tf_arrow_ops COMMAND`."""

import sys

from tf_arrow_ops._cli.main import main

if __name__ == "__main__":
    sys.exit(main())
