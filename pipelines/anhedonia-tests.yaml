# `anhedonia` with a test of each claim in figure 5 of Cullen et al. (2018)
#
# Each period's mean becomes a measure, and so does its change from the first period.

seed: 1
agents: 50

task: {type: doom, positions: 5, episodes: 64}
agent: {depth: 2, alpha: 4}

groups:
  motivated: {sensitivity: 1}
  anhedonic: {sensitivity: 0.25}

lfp: {decisions: 128}
bold: {constants: spm, gain: 0.5}

statistics:
  periods:
    reward: {early: [2, 5], late: [57, 64]}                         # episodes
    rms_epoch_2: {early: [2, 8], middle: [20, 25], late: [96, 127]} # decisions
    rms_epoch_3: {early: [2, 8], middle: [20, 25], late: [96, 127]}
    bold: {trough: [16, 18], second: [21, 24], late: [30, 90]}      # seconds
  subsamples: [2, 3, 4, 6, 8, 12, 16]   # how often groups of these sizes find each difference
  constant_drive: true                  # the BOLD of a drive that never varies

figures:
  columns: 3
  panels:
    - {panel: periods, measure: reward, title: ""}
    - {panel: periods, measure: rms_epoch_2, title: "", y_label: "LFP amplitude, epoch 2"}
    - {panel: periods, measure: rms_epoch_3, title: "", y_label: "LFP amplitude, epoch 3"}
    - {panel: bold_control, width: 3}
    - subsamples
