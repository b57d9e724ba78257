# Reversal learning, with and without forgetting
#
# `evoke new reversal-model` prints the model.

seed: 1
agents: 100

task:
  type: model
  file: reversal-model
  rewards: {payoff: {win: 1}}           # so that mean reward is the share of wins

groups:
  forgetful: {omega: 0.15}              # the share of what was learned that fades each trial
  steadfast: {omega: 0}

conditions:
  loss: {payoff: loss}
  win: {payoff: win}

learned_after: [40, 80]

# Rests keep the next trial's potential out of the outcome's.
timing: {between_decisions_s: 0.6, between_episodes_s: 0.6}

lfp: {erp_s: [-0.15, 0.45]}
bold: {}

figures:
  columns: 3
  panels:
    - {panel: reward, y_label: Share of wins}
    - erp
    - bold
    - amplitude
    - learned
