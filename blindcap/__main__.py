import sys

from blindcap.cli.main import main

sys.exit(main())
