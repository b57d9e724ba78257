# make paper        every experiment of Cullen et al. (2018), and a page of verdicts, in outputs/paper
# make robustness   the same, with each claim tested again over the settings that the paper leaves open
# make paper-page   that, written to docs/cullen.md
#
# Optional: FRAME=frame.png, and RECORDINGS=folder PARTICIPANTS=ages.tsv POSITIONS=3|5.

.PHONY: paper robustness paper-page

PAPER = $(PYTHON) -B make/paper/paper.py --evoke $(BUILD)/evoke
PAPER_INPUTS = $(if $(FRAME),--frame "$(FRAME)") $(if $(RECORDINGS),--recordings "$(RECORDINGS)") \
	$(if $(PARTICIPANTS),--participants "$(PARTICIPANTS)") $(if $(POSITIONS),--positions $(POSITIONS))

paper: $(BUILD)/evoke
	@$(PAPER) $(PAPER_INPUTS)

robustness: $(BUILD)/evoke
	@$(PAPER) $(PAPER_INPUTS) --robustness

paper-page: $(BUILD)/evoke
	@$(PAPER) --robustness --page docs/cullen.md
	@$(BUILD)/evoke run anhedonia --overwrite
	@$(BUILD)/evoke plot outputs/anhedonia --dpi 200 -o outputs/anhedonia.png
