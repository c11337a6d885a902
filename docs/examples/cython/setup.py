from Cython.Build import cythonize
from setuptools import Extension, setup

import fitline

tracks = Extension("tracks", ["tracks.pyx"], include_dirs=[fitline.get_include()])
setup(ext_modules=cythonize([tracks]))
