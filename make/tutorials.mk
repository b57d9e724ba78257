# make tutorials [ONLY='plan-a-study from-spm']   follow the tutorials in full, and redraw their pictures
#
# EVOKE_REFERENCE names the folder of other people's files, as for the tests. All of them take about
# ten minutes of one core, most of that for fit-my-task.

VENV ?= build/venv

.PHONY: tutorials

tutorials: all $(VENV)/ready
	$(if $(EVOKE_REFERENCE),,$(error set EVOKE_REFERENCE to the folder that holds data/))
	@PATH="$(abspath $(BUILD)):$$PATH" $(PACKAGE_IN_PLACE) $(VENV)/bin/python -B make/tutorials.py \
		"$(EVOKE_REFERENCE)/data" $(ONLY)
