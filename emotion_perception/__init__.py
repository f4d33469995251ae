"""Read people's emotions from body and face."""

import pkgutil

# A source folder or a pip copy would otherwise hide the generated `msg` subpackage.
__path__ = pkgutil.extend_path(__path__, __name__)
__version__ = "0.1.0"
