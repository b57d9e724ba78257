# A model of two levels: tones below, and the pattern that they follow above
#
# Each trial is four tones. The last is sometimes high. The upper level predicts each tone, and the
# lower level hears it.

epochs: 4
trials: 24
erp: 1                                  # beliefs are not reset between tones

factors:
  pattern: [all low, last high]
  position: [first, second, third, fourth]

modalities:
  tone: [low, high]

initial:
  pattern: {all low: 0.8, last high: 0.2}
  position: first

initial_counts:                         # the agent has to learn how rare the high tone is
  pattern: {all low: 4, last high: 1}

transitions:
  position:
    - {from: first, to: second}
    - {from: second, to: third}
    - {from: third, to: fourth}

likelihood:
  - {gives: low}
  - {pattern: last high, position: fourth, gives: high}

likelihood_counts: {scale: 60, plus: 1} # it knows the patterns well, but not for certain

link: {tone: pitch}                     # each tone starts the lower level in the state of that name

lower:
  epochs: 1
  erp: 1
  factors: {pitch: [low, high]}
  modalities: {sound: [low, high]}
  likelihood: pitch
  likelihood_counts: {scale: 250, plus: 1}
