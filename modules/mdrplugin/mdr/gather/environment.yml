channels:
  - conda-forge
dependencies:
  - conda-forge::pip=25.2
  - conda-forge::python=3.11
  # mdr-plugin is on no registry, so this installs the checkout that holds the module.
  # In another pipeline, set the `conda` directive instead.
  - pip:
      - --constraint ../../../../containers/requirements.txt
      - ../../../..
