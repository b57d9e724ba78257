# The doors task: the reward positivity in the scalp EEG, after wins and losses at even odds
#
# The anhedonic group's smaller potential is the assumption that sets its reward_sensitivity, here
# and in mid, prt and effort. It is not a finding. docs/tasks.md has the arithmetic and the sources.

seed: 1
agents: 100

task:
  type: model
  file: doors-model
  rewards: {payoff: {win: 1}}           # so that mean reward is the share of wins

agent:
  sensitivity: {distribution: log-normal, median: 1, sd_ln: 0.3}

groups:
  motivated: {reward_sensitivity: 1}
  anhedonic: {reward_sensitivity: 0.29}

# A rest is the time from one onset to the next, less the epoch's own 0.24 s.
timing:
  before_s: 2
  between_decisions_s: [1.26, 1.76]     # the doors until a click, then 0.5 s of fixation
  between_episodes_s: 3.76              # 2 s of feedback, and 2 s until the next doors

lfp: {}                                 # the paper's signal, whose clock an export needs
regions: reward-circuit
eeg:                                    # with sensitivity, a mean of 1 and an sd of 0.77
  gain: {distribution: log-normal, median: 0.79, sd_ln: 0.61}

conditions:
  win: {payoff: win}
  loss: {payoff: loss}

measures:
  reward_positivity: {eeg: FCz, window_s: [0.23, 0.35], contrast: win - loss}

# For `evoke design`. In a key's settings, x stands for its value. The payout is the wins' rewards.
design:
  keys:
    odds: {agent.likelihood.payoff: [{door: [left, right], gives: {win: x, loss: 1 - x}}]}
    stake: {task.rewards.payoff.win: x, agent.log_preferences.payoff.win: 2x}
    loss: {agent.log_preferences.payoff.loss: -4x}      # 0.5 as written; it weighs twice its size
    gap_s: {timing.between_episodes_s: x - 0.24}        # from feedback to the next doors
  vary: {trials: [30, 60, most], odds: [0.25, 0.5], stake: [most], loss: [0, 0.25, 0.5], gap_s: [1.5]}

figures:
  columns: 2
  panels:
    - evoked
    - evoked_contrast
    - topography
    - {panel: people, measure: reward_positivity}
