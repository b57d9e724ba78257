# A realistic study of anhedonia, for `evoke power`: people differ, and instruments are noisy
#
# `evoke power study-plan` says how many people it needs. `evoke run study-plan` simulates one such
# study, to export and analyse. docs/planning-blocks.md has each value's basis; most are assumed.

seed: 1
agents: 20                    # in each group, for `evoke run`

task: {type: doom, positions: 5, decisions: 420}      # 15 blocks: 10 minutes
timing: {before_s: 1.44, block_decisions: 28, block_rest_s: 20.16}

agent: {depth: 2, alpha: 4}

# This gap gives a behavioural d near 0.35 at 10 minutes. `evoke power --behaviour-d` finds another.
groups:
  motivated:
    sensitivity: {distribution: log-normal, median: 1, sd_ln: 0.3}
  anhedonic:
    sensitivity: {distribution: log-normal, median: 0.852, sd_ln: 0.3}

lfp: {step_ms: 15, band_hz: [4, 32]}
electrode:
  snr: 0.3                    # the first group's rms LFP during the task, over the noise's sd
  gain: {distribution: log-normal, median: 1, sd_ln: 0.2}

bold:
  constants: spm
  gain: {distribution: log-normal, median: 0.5, sd_ln: 0.2}
  kappa: {distribution: log-normal, median: 0.64, sd_ln: 0.0625}
  tau: {distribution: log-normal, median: 2, sd_ln: 0.0625}
scan: {tr: 2}
scanner: {tsnr: 200, autocorrelation: 0.5, drift_percent: 1}

power:
  minutes: [5, 10, 20]        # each is rounded up to whole blocks
  # reference_minutes: 10     # where the gap is calibrated, and the assumptions are varied
  pairs: 2000                 # simulated; four times as many halve the Monte Carlo intervals
  vary: {behaviour_d: [0.115, 0.588], snr: [0.1, 1], tsnr: [90]}
