#!/usr/bin/env python
"""Django's management commands, always on HeyAira's own settings."""

import sys

from heyaira.server import manage

manage(sys.argv[1:])
