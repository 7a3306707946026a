# The ranges of pyproject.toml, under conda-forge's names. A test keeps the two alike.
name: pm25
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.14,<3.15
  - git
  - pip
  - distributed>=2025.1
  - h5py>=3.12
  - ipykernel>=6.29
  - ipython>=8.30
  - joblib>=1.4
  - jupyter_client>=8.6
  - jupyterlab>=4.4
  - jupytext>=1.17
  - lightgbm>=4.6
  - markdown-it-py>=3.0
  - matplotlib-base>=3.10
  - nbformat>=5.10
  - numpy>=2.1
  - pandas>=3.0
  - papermill>=2.6
  - pillow>=11.0
  - pooch>=1.8.2
  - pyarrow>=18.0
  - pydantic>=2.10,<3
  - pyproj>=3.7
  - pytorch-cpu>=2.10
  - pyyaml>=6.0.2
  - requests>=2.32
  - ruamel.yaml>=0.18.10
  - scikit-learn>=1.6
  - scipy>=1.15
  - seaborn>=0.13.2
  - statsmodels>=0.14.6
  - tabulate>=0.9
  - threadpoolctl>=3.5
  - tqdm>=4.67
  - typer>=0.20
  # For these, no build was found on conda-forge that is new enough and installs on Python 3.14.
  - pip:
      - dvc>=3.67
      - pvlib>=0.11.2
      - python-calamine>=0.12
      - pywavelets>=1.8
      - --editable .[dev]
