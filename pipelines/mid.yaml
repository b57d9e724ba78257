# Monetary incentive delay: the striatum's BOLD response to a cue for reward, and to the outcome
#
# The groups differ as in doors. That the anhedonic striatum responds less follows from that
# assumption, and is not a finding. docs/tasks.md has the sources.

seed: 1
agents: 100

task:
  type: model
  file: mid-model
  rewards: {payoff: {win: 1}}           # dollars

agent:
  sensitivity: {distribution: log-normal, median: 1, sd_ln: 0.3}

groups:
  motivated: {reward_sensitivity: 1}
  anhedonic: {reward_sensitivity: 0.29}

# A rest is the time from one onset to the next, less the epoch's own 0.24 s.
timing:
  before_s: 8
  between_decisions_s:
    - [1.76, 5.76]                      # 2-6 s of fixation
    - [2.51, 2.51]                      # 0.5 s of cue, and 2.25 s of delay
    - [0.26, 0.26]                      # 0.5 s for the target
  between_episodes_s: 0.76              # 1 s of feedback
  after_s: 10

regions: reward-circuit
bold:
  gain: {distribution: log-normal, median: 0.5, sd_ln: 0.3}
  kappa: {distribution: log-normal, median: 0.64, sd_ln: 0.0625}
  tau: {distribution: log-normal, median: 2, sd_ln: 0.0625}
scan: {tr: 2}
# Traces take 280 MB, and an export needs them. To do without: keep: [episodes, decisions, epochs]

conditions:
  reward_cue: {screen: reward cue}
  neutral_cue: {screen: neutral cue}
  win: {payoff: win}
  missed: {payoff: missed}

measures:
  anticipation: {bold: striatum, contrast: reward_cue - neutral_cue}
  outcome: {bold: striatum, contrast: win - missed}

# For `evoke design`. In a key's settings, x stands for its value.
design:
  keys:
    cued:                               # the share of trials that can pay
      agent.transitions: [{from: fixation, to: {reward cue: x, neutral cue: 1 - x}}]
    stake: {task.rewards.payoff.win: x, agent.log_preferences.payoff.win: 2x}
  vary:
    trials: [30, most]
    cued: [0.33, 0.5, 0.67]
    stake: [most]
    timing.between_decisions_s:         # docs/design.md has the sources of the last two
      - [[1.76, 5.76], [2.51, 2.51], [0.26, 0.26]]
      - [[0.41, 0.41], [3.26, 5.76], [0.11, 0.11]]
      - [[0.26, 0.26], [2.26, 2.76], [0.82, 1.61]]

figures:
  columns: 3
  panels:
    - {panel: evoked, width: 2}
    - {panel: people, measure: anticipation, y_label: Reward less neutral cue (%)}
    - {panel: brain, width: 2}
    - {panel: people, measure: outcome, y_label: Win less miss (%)}
