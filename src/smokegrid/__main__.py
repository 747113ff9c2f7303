"""``python -m smokegrid``."""

from smokegrid.cli.main import main

raise SystemExit(main())
