# The figures of docs/hierarchy.md: calibration, and the leak between parameters. About 40 minutes of one core.

.PHONY: calibration

calibration: $(BUILD)/evoke build/venv/ready
	build/venv/bin/python make/calibration.py $(BUILD)/evoke $(STUDIES)
