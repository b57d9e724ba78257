# An auditory oddball in a two-level model: the lower level responds more to the deviant
#
# `evoke new oddball-model` prints the model. Each level is a region with a signal of its own.

seed: 1
agents: 20

task:
  type: model
  file: oddball-model

conditions:
  deviant: {tone: high}
  standard: {tone: low, epoch: 4}

# Without a rest, the reset of beliefs for the next trial would look like a late response.
timing: {between_episodes_s: 2}

lfp: {erp_s: [-0.09, 0.6]}
bold: {}

figures:
  columns: 2
  panels: [erp, erp_difference, units, spectrum]
