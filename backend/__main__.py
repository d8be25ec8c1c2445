"""`python -m stereopaint`."""

from .cli import main

raise SystemExit(main())
