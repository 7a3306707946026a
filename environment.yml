# Every version comes from pyproject.toml, so this environment and the Makefile's cannot drift apart.
name: pm25
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  - git
  - pip:
      - --editable .[dev]
