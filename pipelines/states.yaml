# The states of DOOM and their true transitions: figure 1 of Cullen et al. (2018)
#
# Green arrows are the best action's, and the green state is the kill. With a frame of the game,
# the figure also shows how the monster is found in it.

agents: 1

task:
  type: doom
  episodes: 1
  true_transitions: true      # writes transitions.tsv
  # frame: frame.png          # 640 x 480 pixels

groups:
  6 states: {positions: 3}
  10 states: {positions: 5}

figures:
  columns: 5
  labels: {"b: left": Move left, "b: right": Move right, "b: fire": Fire}
  panels:
    - {panel: frame, width: 2}
    - {panel: vision, width: 3}
    - {panel: state_space, groups: [6 states], width: 2, height: 1.9}
    - {panel: state_space, groups: [10 states], width: 3}
    - {panel: transitions, width: 5, height: 1.5}
