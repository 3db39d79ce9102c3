# Everything that the tests, notebooks, linters and benchmark peers need besides Go.
#
#   micromamba create -n chessmill -f python/environment.yml
#
# The linters are held to a minor version, because a new one brings new findings.
name: chessmill
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  # The package and its extras.
  - numpy>=2,<3
  - pyarrow=23
  - pytorch-cpu=2.10
  - safetensors>=0.6,<1
  - ray-core=2.54
  - tqdm=4
  # Independent judges of what chessmill writes.
  - chess=1.11
  - datasets=5
  - onnxruntime=1.24
  - pandas=3
  - tensorboard=2
  # A real S3 server.
  - seaweedfs=4
  # Notebooks.
  - ipykernel=7
  - matplotlib-base=3
  - nbclient>=0.10,<1
  - polars=1
  - python-duckdb=1
  # Building, testing and linting.
  - golangci-lint=2.12
  - jq=1
  - mypy=1.20
  - pip
  - psutil
  - pytest=9
  - python-build=1
  - ruff=0.16
  - setuptools>=77
  - twine=6
