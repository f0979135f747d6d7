# From the root of a checkout:
#   conda env create --file envs/environment.yaml && conda activate eoslab && pip install --no-deps .
name: eoslab
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - make
  - pip
  # Snakemake is not on conda-forge, and results repeat exactly only with the
  # same builds of the numerical libraries, so those come from the pinned list.
  - pip:
      - --requirement requirements.txt
