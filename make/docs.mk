# make docs          the manual as a site, in build/site; a broken link fails it
# make docs-serve    that, at http://127.0.0.1:8000, since its search needs a server
# make docs-browse   open every page in Chromium, try the search, and leave screenshots in build/shots

DOCS_VENV ?= build/docs-venv

.PHONY: docs docs-serve docs-browse

$(DOCS_VENV)/ready: make/docs/requirements.txt | $(AFTER_SETUP)
	$(PYTHON) -m venv $(DOCS_VENV)
	$(DOCS_VENV)/bin/pip install --quiet --disable-pip-version-check -r $<
	@touch $@

docs: $(BUILD)/evoke $(DOCS_VENV)/ready
	$(DOCS_VENV)/bin/python -B make/docs/gather.py $(BUILD)/evoke $(BUILD)/manual
	MANUAL=$(abspath $(BUILD))/manual $(DOCS_VENV)/bin/mkdocs build --strict \
		--config-file make/docs/mkdocs.yml --site-dir $(abspath $(BUILD))/site

docs-serve: docs
	$(PYTHON) -m http.server --bind 127.0.0.1 --directory $(BUILD)/site

docs-browse: docs
	@sh make/setup.sh chromium
	$(DOCS_VENV)/bin/pip install --quiet --disable-pip-version-check playwright
	$(DOCS_VENV)/bin/python -B make/docs/browse.py $(BUILD)/site $(BUILD)/shots
