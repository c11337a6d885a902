"""What this installation is."""

import os
import sys

import numpy as np

from . import _core

__version__ = "0.2.0"


def get_include() -> str:
    """The folder in which a C or Cython extension finds `fitline/fitline.h`."""
    return os.path.join(os.path.dirname(_core.__file__), "include")


def show_config() -> None:
    """Print the versions, the instruction set in use and the number of workers."""
    print(
        f"fitline          {__version__}\n"
        f"Python           {sys.version.split()[0]}\n"
        f"NumPy            {np.__version__}\n"
        f"compiler         {_core.COMPILER}\n"
        f"instruction set  {_core.INSTRUCTION_SET}"
        f" (this CPU runs {', '.join(_core.SUPPORTED_INSTRUCTION_SETS)})\n"
        f"workers          {_core.available_workers()}"
    )
