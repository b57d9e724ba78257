# Reward, LFP amplitude and BOLD as sensitivity to preferences rises from 0 to 1
#
# A sweep plays the whole pipeline once for each value, or for each combination of several
# settings' values. Any pipeline can have one: see docs/sweeps.md.

seed: 1
agents: 50

task: {type: doom, positions: 5, episodes: 64}
agent: {depth: 2, alpha: 4}

lfp: {decisions: 128}
bold: {constants: spm, gain: 0.5}

sweep:                        # keys as --set takes them; a list of values, or a range
  agent.sensitivity: {from: 0, to: 1, steps: 11}
  # agent.alpha: [2, 4, 8]    # a second setting makes the curves heat maps

figures:
  columns: 3
  labels: {agent.sensitivity: Sensitivity to preferences}
  panels:
    - {panel: sweep, measure: reward}
    - {panel: sweep, measure: rms}
    - {panel: sweep, measure: bold}
