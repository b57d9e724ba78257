# conda-forge sets these itself for the recipes that it builds.
python: ["3.12"]
c_stdlib:
  - if: linux
    then: sysroot
    else: macosx_deployment_target
c_stdlib_version:
  - if: linux
    then: "2.17"
    else: "13.3"
