# The Python package. Its tests run with the rest, under `make test`.

VENV ?= build/venv
TEST_PACKAGES := xvfb xdotool locales
PACKAGE_IN_PLACE = PYTHONPATH=$(abspath src/python) EVOKE_LIBRARY=$(abspath $(BUILD))/libevoke.so

.PHONY: setup-tests mypy notebooks

# `make setup test` also installs what only the tests need: a virtual screen, a way to press
# its keys, and a locale with a decimal comma.
setup: $(if $(filter test,$(MAKECMDGOALS)),setup-tests)
setup-tests:
	@sh make/setup.sh $(TEST_PACKAGES)

lint: mypy
mypy: $(VENV)/ready
	$(VENV)/bin/mypy

notebooks: all $(VENV)/ready
	$(PACKAGE_IN_PLACE) $(VENV)/bin/python make/notebooks.py notebooks/*.ipynb
