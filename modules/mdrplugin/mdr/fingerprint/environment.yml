channels:
  - conda-forge
dependencies:
  - conda-forge::pip=25.2
  - conda-forge::python=3.11
  # mdr-plugin is on no registry, so this installs the checkout that holds the module.
  # In another pipeline, set the `conda` directive instead.
  # nf-core's schema wants == in each entry, which a path cannot have. So each ends in a comment, which pip ignores.
  - pip:
      - "--constraint ../../../../containers/requirements.txt # each dependency as name==version"
      - "../../../.. # version==0.1.0"
